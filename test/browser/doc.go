// Package browser tests the HTML report in headless Chromium. It needs `chromium`
// on PATH and the build tag e2e, and no cluster. With -screenshots FOLDER it
// keeps pictures of the pages.
package browser
