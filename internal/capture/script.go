package capture

import (
	_ "embed" // For the script.
	"strings"
)

//go:embed capture.sh
var script string

// Script returns the capture script, for sh on standard input or after -c. The
// node's Kubernetes name, which may be empty, comes back as Capture.Node.
func Script(node string) string {
	// A checkout on Windows may have given the file CRLF, which sh cannot read.
	text := strings.ReplaceAll(script, "\r\n", "\n")
	if node == "" {
		return text
	}
	return strings.Replace(text, "node=''", "node='"+escape(node)+"'", 1)
}
