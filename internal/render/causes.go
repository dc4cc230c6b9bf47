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
	for i, doc := range docs {
		if i == 0 || doc.Family != docs[i-1].Family {
			if i > 0 {
				p.line("")
			}
			p.line(p.paint(bold, doc.Family))
		}
		name := "  " + p.paint(cyan, string(doc.ID)) + strings.Repeat(" ", column-2-len(doc.ID))
		p.hang(name, column, nil, doc.Title)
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
		p.line(p.paint(bold, section.Label))
		p.paragraph(2, section.Text)
	}
	if doc.Example != "" {
		p.line("")
		p.line(p.paint(bold, "Example"))
		for line := range strings.Lines(doc.Example) {
			p.line("  " + strings.TrimSuffix(line, "\n"))
		}
	}
	return p.flush(w)
}

func sections(doc report.CauseDoc) []fact {
	return []fact{{"Meaning", doc.Meaning}, {"Evidence", doc.Confirm}, {"Fix", doc.Fix}}
}

// CauseExample is one incident in full, narrow enough for CauseText to indent it.
func CauseExample(r *report.Report, in *report.Incident) string {
	p := newPage(Options{Width: 78})
	p.incident(r, in, true)
	return p.String()
}

// CausePage is the manual's page on one cause.
func CausePage(doc report.CauseDoc) string {
	text := fmt.Sprintf("# %s\n\n%s.\n", doc.ID, doc.Title)
	if len(doc.Statuses) > 0 {
		text += "\nSTATUS in `kubectl get`: `" + strings.Join(doc.Statuses, "`, `") + "`.\n"
	}
	for _, section := range sections(doc) {
		text += "\n## " + section.Label + "\n\n" + strings.Join(Wrap(section.Text, 120, 120), "\n") + "\n"
	}
	return text + exampleBlock("## Example", doc)
}

func exampleBlock(heading string, doc report.CauseDoc) string {
	if doc.Example == "" {
		return ""
	}
	return "\n" + heading + "\n\n```text\n" + doc.Example + "```\n"
}

// CauseManual explains several causes in one Markdown document.
func CauseManual(w io.Writer, docs []report.CauseDoc) error {
	var out strings.Builder
	out.WriteString("# Causes\n\n<!-- Generated from the rules by `make docs`. -->\n\n")
	out.WriteString("The IDs never change. `kubectl podcause explain CAUSE` prints the same text. Init containers and sidecars have\nthe same causes as any other container.\n")
	for i, doc := range docs {
		if i == 0 || doc.Family != docs[i-1].Family {
			fmt.Fprintf(&out, "\n## %s\n", doc.Family)
		}
		out.WriteString("\n" + causeSection(doc))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// CauseMarkdown explains one cause as CauseManual does.
func CauseMarkdown(w io.Writer, doc report.CauseDoc) error {
	_, err := io.WriteString(w, causeSection(doc))
	return err
}

func causeSection(doc report.CauseDoc) string {
	text := fmt.Sprintf("### %s\n\n%s.\n\n", doc.ID, doc.Title)
	for _, section := range sections(doc) {
		text += "- " + strings.Join(Wrap("**"+section.Label+".** "+section.Text, 118, 118), "\n  ") + "\n"
	}
	return text + exampleBlock("#### Example", doc)
}
