package render

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/podcause/podcause/internal/heading"
	"github.com/podcause/podcause/report"
)

var (
	//go:embed html/page.html
	pageSource string
	//go:embed html/incident.html
	incidentSource string
	//go:embed html/page.css
	pageStyle string
	//go:embed html/pictures.css
	pictureStyle string
	//go:embed html/page.js
	pageScript string
)

// HTML writes the report as one page that loads nothing. It may be called concurrently.
func HTML(w io.Writer, r *report.Report, o Options) error {
	out := bufio.NewWriter(w)
	if err := pageTemplate().Execute(out, documentOf(r, o)); err != nil {
		return err
	}
	return out.Flush()
}

// pageTemplate is parsed on first use, so that other formats do not pay for it.
// It escapes markup by itself; `text` writes out the control characters.
var pageTemplate = sync.OnceValue(func() *template.Template {
	// A browser hashes an element after it has turned CRLF into LF.
	style := strings.ReplaceAll(pageStyle+pictureStyle, "\r\n", "\n")
	script := strings.ReplaceAll(pageScript, "\r\n", "\n")
	// The one image is an empty icon, which keeps a browser from asking for /favicon.ico.
	policy := fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'", hashSource(style), hashSource(script))
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"policy":         func() string { return policy },
		"style":          func() template.CSS { return template.CSS(style) },
		"script":         func() template.JS { return template.JS(script) },
		"text":           clipped,
		"whole":          Plain,
		"uncoloured":     uncoloured,
		"logName":        logName,
		"pastable":       pastable,
		"notPastable":    func() string { return notPastable },
		"name":           heading.Name,
		"instruction":    instruction,
		"forceVerdict":   forceVerdict,
		"severities":     func() []report.Severity { return []report.Severity{report.Error, report.Warning, report.Info} },
		"sections":       sections,
		"omittedHeading": omittedHeading,
		"timestamp":      func(t time.Time) string { return t.Format(time.RFC3339) },
		// Backticks mark the code in an explanation, so every second piece is code.
		"pieces": func(text string) []string { return strings.Split(text, "`") },
		"odd":    func(i int) bool { return i%2 == 1 },
	}).Parse(pageSource + incidentSource))
})

func hashSource(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
