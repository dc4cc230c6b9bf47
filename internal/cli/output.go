package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/spf13/cobra"
	"golang.org/x/term"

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
}

func (f formatFlag) String() string { return string(*f.format) }

func (formatFlag) Type() string { return "FORMAT" }

func (f formatFlag) Set(value string) error {
	chosen := format(strings.ToLower(value))
	if chosen == "md" {
		chosen = formatMarkdown
	} else if chosen == "jsonl" && f.cmd.Name() == "watch" {
		chosen = formatJSON
	}
	if !slices.Contains(f.offered, string(chosen)) {
		return fmt.Errorf("use one of %s", strings.Join(f.offered, ", "))
	}
	*f.format = chosen
	return nil
}

// addFlag offers text and JSON, and any more formats that the verb has.
func (f *format) addFlag(cmd *cobra.Command, more ...format) {
	flag := formatFlag{format: f, cmd: cmd}
	for _, offered := range append([]format{formatText, formatJSON}, more...) {
		flag.offered = append(flag.offered, string(offered))
	}
	*f = formatText
	cmd.Flags().VarP(flag, "output", "o", "the output format: "+strings.Join(flag.offered, ", "))
	completeFlag(cmd, "output", cobra.FixedCompletions(flag.offered, cobra.ShellCompDirectiveNoFileComp))
}

// reportFlags say how a report is printed.
type reportFlags struct {
	format format
	all    bool
}

func (f *reportFlags) addFlags(cmd *cobra.Command) {
	f.format.addFlag(cmd, formatYAML, formatMarkdown, formatHTML)
	cmd.Flags().BoolVar(&f.all, "all-incidents", false, "print every incident, even in a long report")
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

// defaultWidth is fixed, so that piped output is the same wherever it is made.
const defaultWidth = 80

// terminal is the one place that knows what the streams are attached to.
type terminal struct {
	in       io.Reader
	out, err io.Writer
}

// screen describes where a stream is shown.
type screen struct {
	width int
	// live is set when escape codes work there.
	live bool
}

func screenOf(w io.Writer) screen {
	s := screen{width: defaultWidth}
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return s
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		s.width = width
	}
	if s.live = os.Getenv("TERM") != "dumb"; s.live {
		lipgloss.EnableLegacyWindowsANSI(f)
	}
	return s
}

func (s screen) renderOptions() render.Options {
	return render.Options{Width: s.width, Colour: s.live && os.Getenv("NO_COLOR") == ""}
}

// inputIsKeyboard reports whether reading standard input would wait for typing.
func (t terminal) inputIsKeyboard() bool {
	f, ok := t.in.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
