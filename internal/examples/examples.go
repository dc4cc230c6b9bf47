// Package examples holds, for each cause, the incident that podcause prints for
// that cause's fixture. `make docs` writes the files.
package examples

import (
	"embed"
	"strings"

	"github.com/podcause/podcause/report"
)

//go:embed text
var files embed.FS

// Of returns a cause's example, which is empty until it has been generated.
func Of(id report.Cause) string {
	text, _ := files.ReadFile("text/" + string(id) + ".txt")
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
