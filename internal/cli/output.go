package cli

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/internal/report"
)

// format is the value of -o.
type format string

const (
	formatText format = "text"
	formatJSON format = "json"
	formatYAML format = "yaml"
)

var formats = []string{string(formatText), string(formatJSON), string(formatYAML)}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "FORMAT" }

func (f *format) Set(value string) error {
	if value = strings.ToLower(value); !slices.Contains(formats, value) {
		return errors.New("use one of " + strings.Join(formats, ", "))
	}
	*f = format(value)
	return nil
}

func (f *format) addFlag(cmd *cobra.Command) {
	*f = formatText
	cmd.Flags().VarP(f, "output", "o", "one of "+strings.Join(formats, ", "))
	completeFlag(cmd, "output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

// reportFlags say how a report is printed.
type reportFlags struct {
	format format
	all    bool
}

func (f *reportFlags) addFlags(cmd *cobra.Command) {
	f.format.addFlag(cmd)
	cmd.Flags().BoolVar(&f.all, "all-incidents", false, "print every incident in full, however many")
}

func (a *app) printReport(r *report.Report, flags reportFlags) error {
	return a.print(func(w io.Writer, o render.Options) error {
		switch flags.format {
		case formatJSON:
			return render.JSON(w, r)
		case formatYAML:
			return render.YAML(w, r)
		}
		o.All = flags.all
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
