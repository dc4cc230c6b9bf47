package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/causes"
	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/report"
)

// format is the value of -o.
type format string

const (
	formatText     format = "text"
	formatJSON     format = "json"
	formatYAML     format = "yaml"
	formatMarkdown format = "markdown"
	formatHTML     format = "html"
)

// formatFlag takes only the formats that its verb can print.
type formatFlag struct {
	*format
	cmd     *cobra.Command
	offered []string
	// stream is set for watch, which prints a series of values.
	stream bool
}

func (f formatFlag) String() string { return string(*f.format) }

// Type decides how the help shows the flag: pflag quotes the default of a "string".
func (f formatFlag) Type() string { return map[bool]string{false: "FORMAT", true: "string"}[f.stream] }

func (f formatFlag) Set(value string) error {
	chosen := format(strings.ToLower(value))
	if chosen == "md" {
		chosen = formatMarkdown
	} else if chosen == "jsonl" && f.stream {
		chosen = formatJSON
	}
	advice := "use one of " + strings.Join(f.offered, ", ")
	switch {
	case slices.Contains(f.offered, string(chosen)):
		*f.format = chosen
		return nil
	case f.stream:
		return standaloneError{fmt.Errorf("watch cannot print -o %q; use text or json, or --listen for the page", value)}
	case chosen == formatMarkdown || chosen == formatHTML:
		return fmt.Errorf("%s has no %s form; %s", f.cmd.Name(), chosen, advice)
	}
	return errors.New(advice)
}

// addFlag offers text, JSON and YAML, and any more formats that the verb has.
func (f *format) addFlag(cmd *cobra.Command, more ...format) {
	flag := formatFlag{format: f, cmd: cmd}
	for _, offered := range append([]format{formatText, formatJSON, formatYAML}, more...) {
		flag.offered = append(flag.offered, string(offered))
	}
	flag.register("one of " + strings.Join(flag.offered, ", "))
}

func (f formatFlag) register(usage string) {
	*f.format = formatText
	f.cmd.Flags().VarP(f, "output", "o", usage)
	completeFlag(f.cmd, "output", cobra.FixedCompletions(f.offered, cobra.ShellCompDirectiveNoFileComp))
}

// reportFlags say how a report is printed.
type reportFlags struct {
	format format
	all    bool
}

func (f *reportFlags) addFlags(cmd *cobra.Command) {
	f.format.addFlag(cmd, formatMarkdown, formatHTML)
	cmd.Flags().BoolVar(&f.all, "all-incidents", false, "print every incident in full, however many")
}

func (a *app) printReport(r *report.Report, flags reportFlags) error {
	return printAs(a, flags.format, r, func(w io.Writer, r *report.Report, o render.Options) error {
		o.All = flags.all
		switch flags.format {
		case formatMarkdown:
			return render.Markdown(w, r, o)
		case formatHTML:
			o.Causes = causes.Catalogue()
			return render.HTML(w, r, o)
		}
		return render.Text(w, r, o)
	})
}

// printAs prints a value on standard output. It leaves every format but JSON and YAML to text.
func printAs[T any](a *app, output format, value T, text func(io.Writer, T, render.Options) error) error {
	switch output {
	case formatJSON:
		return render.JSON(a.out, value)
	case formatYAML:
		return render.YAML(a.out, value)
	}
	return text(a.out, value, screenOf(a.out).renderOptions())
}
