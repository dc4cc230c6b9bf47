package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/report"
)

func (a *app) explainCommand() *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use:   "explain [CAUSE]",
		Short: "List the causes, or explain one",
		Example: `  kubectl podcause explain
  kubectl podcause explain node-unreachable`,
		Args:              atMost(1),
		ValidArgsFunction: completeCauses,
		RunE: func(_ *cobra.Command, args []string) error {
			docs := causes.Catalogue()
			if len(args) == 0 && output == formatMarkdown {
				return render.CauseManual(a.out, docs)
			}
			if len(args) == 0 {
				return printAs(a, output, docs, render.CauseList)
			}
			doc, err := findCause(docs, args[0])
			if err != nil {
				return err
			}
			if output == formatMarkdown {
				return render.CauseMarkdown(a.out, doc)
			}
			return printAs(a, output, doc, render.CauseText)
		},
	}
	output.addFlag(cmd, formatMarkdown)
	return cmd
}

func findCause(docs []report.CauseDoc, id string) (report.CauseDoc, error) {
	ids := make([]string, len(docs))
	for i := range docs {
		ids[i] = string(docs[i].ID)
	}
	if i := slices.Index(ids, strings.ToLower(id)); i >= 0 {
		return docs[i], nil
	}
	if near, ok := nearest.Name(strings.ToLower(id), ids); ok {
		return report.CauseDoc{}, fmt.Errorf("no cause is called %q; did you mean %q?", id, near)
	}
	return report.CauseDoc{}, fmt.Errorf("no cause is called %q; `kubectl podcause explain` lists them", id)
}

func completeCauses(_ *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var found []cobra.Completion
	for _, doc := range causes.Catalogue() {
		if len(args) == 0 && strings.HasPrefix(string(doc.ID), prefix) {
			found = append(found, cobra.CompletionWithDesc(string(doc.ID), doc.Title))
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}
