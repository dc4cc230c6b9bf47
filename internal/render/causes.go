package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/podcause/podcause/report"
)

// CauseList writes every cause in a line, under its family.
func CauseList(w io.Writer, docs []report.CauseDoc, o Options) error {
	p := newPage(o)
	column := 0
	for _, doc := range docs {
		column = max(column, len(doc.ID)+4)
	}
	family := ""
	for _, doc := range docs {
		if doc.Family != family {
			if family != "" {
				p.line("")
			}
			family = doc.Family
			p.line(p.paint(bold, family))
		}
		name := "  " + p.paint(cyan, string(doc.ID)) + strings.Repeat(" ", column-2-len(doc.ID))
		for _, line := range wrap(doc.Title, p.width-column, p.width-column) {
			p.line(name + line)
			name = strings.Repeat(" ", column)
		}
	}
	return p.flush(w)
}

// CauseText explains one cause.
func CauseText(w io.Writer, doc report.CauseDoc, o Options) error {
	p := newPage(o)
	p.line(p.paint(cyan, string(doc.ID)))
	p.paragraph(2, doc.Title+".")
	for _, section := range sections(doc) {
		p.line("")
		p.line(p.paint(bold, section[0]))
		p.paragraph(2, section[1])
	}
	return p.flush(w)
}

func sections(doc report.CauseDoc) [][2]string {
	return [][2]string{{"Meaning", doc.Meaning}, {"Evidence", doc.Confirm}, {"Fix", doc.Fix}}
}

// CauseManual writes the manual's page on the causes, in Markdown.
func CauseManual(w io.Writer, docs []report.CauseDoc) error {
	var out strings.Builder
	out.WriteString("# Causes\n\n<!-- Generated from the rules by `make docs`. -->\n\n")
	out.WriteString("The IDs are permanent. `kubectl podcause explain CAUSE` prints the same text. Init containers and sidecars get\nthe same causes as any container.\n")
	family := ""
	for _, doc := range docs {
		if doc.Family != family {
			family = doc.Family
			fmt.Fprintf(&out, "\n## %s\n", family)
		}
		out.WriteString("\n" + causeSection(doc))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// CauseMarkdown explains one cause as the manual does.
func CauseMarkdown(w io.Writer, doc report.CauseDoc) error {
	_, err := io.WriteString(w, causeSection(doc))
	return err
}

func causeSection(doc report.CauseDoc) string {
	text := fmt.Sprintf("### %s\n\n%s.\n\n", doc.ID, doc.Title)
	for _, section := range sections(doc) {
		text += "- " + strings.Join(wrap("**"+section[0]+".** "+section[1], 118, 118), "\n  ") + "\n"
	}
	return text
}
