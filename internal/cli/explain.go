package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/examples"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/report"
)

func (a *app) explainCommand() *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use:   "explain [CAUSE|STATUS]",
		Short: "Explain a cause, or list the causes of a STATUS",
		Example: `  kubectl podcause explain
  kubectl podcause explain node-unreachable
  kubectl podcause explain CrashLoopBackOff`,
		Args:              atMost(1),
		ValidArgsFunction: completeCauses,
		RunE: func(_ *cobra.Command, args []string) error {
			docs := causes.Catalogue()
			if len(args) == 1 {
				doc, err := findCause(docs, args[0])
				switch {
				case err == nil && output == formatMarkdown:
					return render.CauseMarkdown(a.out, doc)
				case err == nil:
					return printAs(a, output, doc, render.CauseText)
				}
				if docs = causesOfStatus(docs, args[0]); len(docs) == 0 {
					return err
				}
			}
			if output == formatMarkdown {
				return render.CauseManual(a.out, docs)
			}
			return printAs(a, output, docs, render.CauseList)
		},
	}
	output.addFlag(cmd, formatYAML, formatMarkdown)
	return cmd
}

// causesOfStatus reads a word from kubectl's STATUS column, where an init container's has a prefix.
func causesOfStatus(docs []report.CauseDoc, status string) []report.CauseDoc {
	bare := func(status string) string { return strings.TrimPrefix(strings.ToLower(status), "init:") }
	return slices.DeleteFunc(slices.Clone(docs), func(doc report.CauseDoc) bool {
		return !slices.ContainsFunc(doc.Statuses, func(s string) bool { return bare(s) == bare(status) })
	})
}

func statusesOf(docs []report.CauseDoc) (statuses []string) {
	for _, doc := range docs {
		statuses = append(statuses, doc.Statuses...)
	}
	slices.Sort(statuses)
	return slices.Compact(statuses)
}

// findCause returns one cause, with its example.
func findCause(docs []report.CauseDoc, id string) (report.CauseDoc, error) {
	ids := make([]string, len(docs))
	for i := range docs {
		ids[i] = string(docs[i].ID)
	}
	if i := slices.Index(ids, strings.ToLower(id)); i >= 0 {
		doc := docs[i]
		doc.Example = examples.Of(doc.ID)
		return doc, nil
	}
	if near, ok := nearest.Name(strings.ToLower(id), ids); ok {
		return report.CauseDoc{}, fmt.Errorf("unknown cause %q; did you mean %q?", id, near)
	}
	if near, ok := nearest.Name(id, statusesOf(docs)); ok {
		return report.CauseDoc{}, fmt.Errorf("unknown cause %q; for the causes of a STATUS, run `kubectl podcause explain %s`", id, near)
	}
	return report.CauseDoc{}, fmt.Errorf("unknown cause %q; `kubectl podcause explain` lists them", id)
}

func completeCauses(_ *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var found []cobra.Completion
	docs := causes.Catalogue()
	for _, doc := range docs {
		if len(args) == 0 && strings.HasPrefix(string(doc.ID), prefix) {
			found = append(found, cobra.CompletionWithDesc(string(doc.ID), doc.Title))
		}
	}
	for _, status := range statusesOf(docs) {
		if len(args) == 0 && strings.HasPrefix(status, prefix) {
			found = append(found, cobra.CompletionWithDesc(status, "List the causes of this STATUS"))
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}
