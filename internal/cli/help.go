package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/internal/render"
)

// usage names kubectl's connection flags without describing them: there are
// more than twenty, and they would bury the few that are ours.
func usage(cmd *cobra.Command) error {
	var b strings.Builder
	fmt.Fprintf(&b, "Usage:\n  %s\n", cmd.UseLine())
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&b, "  %s COMMAND\n\nCommands:\n", cmd.CommandPath())
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				fmt.Fprintf(&b, "  %-13s%s\n", sub.Name(), sub.Short)
			}
		}
	}
	if cmd.HasExample() {
		fmt.Fprintf(&b, "\nExamples:\n%s\n", cmd.Example)
	}
	described := pflag.NewFlagSet("", pflag.ContinueOnError)
	var named []string
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if cmd.PersistentFlags().Lookup(f.Name) == nil || f.Name == "namespace" {
			described.AddFlag(f)
		} else {
			named = append(named, "--"+f.Name)
		}
	})
	fmt.Fprintf(&b, "\nFlags:\n%s", described.FlagUsagesWrapped(defaultWidth))
	if len(named) > 0 {
		lines := render.Wrap(strings.Join(named, " "), defaultWidth-2, defaultWidth-2)
		fmt.Fprintf(&b, "\nConnection flags (see `kubectl options`):\n  %s\n", strings.Join(lines, "\n  "))
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), b.String())
	return err
}

// helpCommand replaces cobra's, which takes any unknown topic for a pod's name.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "help [COMMAND]",
		Short: "Show the help for a command",
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err != nil || len(rest) > 0 {
				return fmt.Errorf("unknown command %q; %s", strings.Join(args, " "), seeHelp(cmd.Root()))
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}

func seeHelp(cmd *cobra.Command) string { return "see `" + cmd.CommandPath() + " --help`" }

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if near, ok := nearest.Name(unknown.GetSpecifiedName(), names); ok {
			return fmt.Errorf("%w; did you mean --%s?", err, near)
		}
	}
	return fmt.Errorf("%w; %s", err, seeHelp(cmd))
}

// atMost limits a verb's arguments. A verb wins over a pod of the same name, so
// the extra ones are not offered as commands, as cobra would.
func atMost(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > n {
			return fmt.Errorf("unexpected argument %q; %s", args[n], seeHelp(cmd))
		}
		return nil
	}
}

// withSpellingHint adds to a failure what else the first name may have meant.
func withSpellingHint(err error, root *cobra.Command, args []string) error {
	if len(args) == 0 || strings.Contains(args[0], "/") {
		return err
	}
	if len(args) > 1 && isTargetType(args[0]) {
		return fmt.Errorf("%w\nWrite the type and the name together: %s/%s", err, args[0], args[1])
	}
	var verbs []string
	for _, sub := range root.Commands() {
		if sub.IsAvailableCommand() {
			verbs = append(verbs, sub.Name())
		}
	}
	if verb, ok := nearest.Name(args[0], verbs); ok {
		return fmt.Errorf("%w\n%q was read as a pod name; did you mean `%s %s`?", err, args[0], root.CommandPath(), verb)
	}
	return err
}
