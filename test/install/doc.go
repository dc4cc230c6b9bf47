// Package install follows docs/install.md in a clone of the checkout's last
// commit, and then uses the result through the real kubectl. Its tests need the
// build tag e2e, and git, make, goreleaser and the lab's tools on PATH.
package install
