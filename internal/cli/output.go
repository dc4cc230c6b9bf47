package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/diagnose"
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
}

func (f formatFlag) String() string { return string(*f.format) }
func (f formatFlag) Type() string   { return "FORMAT" }

func (f formatFlag) Set(value string) error {
	chosen := format(strings.ToLower(value))
	if chosen == "md" {
		chosen = formatMarkdown
	}
	advice := "use one of " + strings.Join(f.offered, ", ")
	switch {
	case slices.Contains(f.offered, string(chosen)):
		*f.format = chosen
		return nil
	case chosen == formatMarkdown || chosen == formatHTML:
		return fmt.Errorf("%s has no %s form; %s", f.cmd.Name(), chosen, advice)
	}
	return errors.New(advice)
}

// addFlag offers text, JSON and YAML, and any more formats that the verb has.
func (f *format) addFlag(cmd *cobra.Command, more ...format) {
	*f = formatText
	flag := formatFlag{format: f, cmd: cmd}
	for _, offered := range append([]format{formatText, formatJSON, formatYAML}, more...) {
		flag.offered = append(flag.offered, string(offered))
	}
	cmd.Flags().VarP(flag, "output", "o", "one of "+strings.Join(flag.offered, ", "))
	completeFlag(cmd, "output", cobra.FixedCompletions(flag.offered, cobra.ShellCompDirectiveNoFileComp))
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
	return a.print(func(w io.Writer, o render.Options) error {
		o.All = flags.all
		switch flags.format {
		case formatJSON:
			return render.JSON(w, r)
		case formatYAML:
			return render.YAML(w, r)
		case formatMarkdown:
			return render.Markdown(w, r, o)
		case formatHTML:
			o.Causes = diagnose.Catalogue()
			return render.HTML(w, r, o)
		}
		return render.Text(w, r, o)
	})
}

func (a *app) print(write func(io.Writer, render.Options) error) error {
	s := screenOf(a.out)
	w := bufio.NewWriter(a.out)
	if err := write(w, render.Options{Width: s.width, Colour: s.colour()}); err != nil {
		return err
	}
	return w.Flush()
}
