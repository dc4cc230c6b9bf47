package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/podcause/podcause/internal/diagnose"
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
			docs := diagnose.Catalogue()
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

// printAs prints a value that is not a report.
func printAs[T any](a *app, output format, value T, text func(io.Writer, T, render.Options) error) error {
	return a.print(func(w io.Writer, o render.Options) error {
		switch output {
		case formatJSON:
			encoder := json.NewEncoder(w)
			encoder.SetEscapeHTML(false)
			encoder.SetIndent("", "  ")
			return encoder.Encode(value)
		case formatYAML:
			data, err := yaml.Marshal(value)
			if err == nil {
				_, err = w.Write(data)
			}
			return err
		}
		return text(w, value, o)
	})
}

func completeCauses(_ *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var found []cobra.Completion
	for _, doc := range diagnose.Catalogue() {
		if len(args) == 0 && strings.HasPrefix(string(doc.ID), prefix) {
			found = append(found, cobra.CompletionWithDesc(string(doc.ID), doc.Title))
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}
