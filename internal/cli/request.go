package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// diagnoseFlags are the flags of a diagnosis, as typed.
type diagnoseFlags struct {
	reportFlags
	deepFlags
	allNamespaces bool
	selector      string
	files         []string
	nowText       string
	timeout       time.Duration
	save          string
}

func (f *diagnoseFlags) addFlags(cmd *cobra.Command) {
	f.reportFlags.addFlags(cmd)
	f.deepFlags.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringVarP(&f.selector, "selector", "l", "", "only pods whose `LABELS` match, as in app=web")
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "read a `FILE`, folder or archive instead of a cluster; - is standard input. Repeat it to add more")
	flags.StringVar(&f.nowText, "now", "", "with -f, measure ages from this `TIME`, as in 2026-01-02T15:04:05Z")
	flags.DurationVar(&f.timeout, "timeout", time.Minute, "report what is known after this `TIME`; 0 is no limit")
	flags.StringVar(&f.save, "save", "", "keep the redacted evidence in `FILE`, for -f")
	completeFlag(cmd, "filename", completeFiles)
	completeFlag(cmd, "save", completeFiles)
}

// request is a command line that makes sense. Nothing has been read yet.
type request struct {
	diagnoseFlags
	// namespace is empty unless -n was given.
	namespace string
	names     []name
	// now is zero unless --now was given.
	now time.Time
}

// name is one POD or TYPE/NAME. Only a source can tell what its type means.
type name struct{ typeName, name string }

func (f diagnoseFlags) request(cmd *cobra.Command, namespace string, args []string) (request, error) {
	req := request{diagnoseFlags: f, namespace: namespace}
	for _, arg := range args {
		n, err := parseName(arg)
		if err != nil {
			return request{}, err
		}
		req.names = append(req.names, n)
	}
	if _, err := labels.Parse(f.selector); err != nil {
		return request{}, fmt.Errorf("-l %q is not a label selector: %w", f.selector, err)
	}
	if err := f.validate(cmd); err != nil {
		return request{}, err
	}
	var err error
	if f.nowText != "" || cmd.Flags().Changed("now") {
		if req.now, err = time.Parse(time.RFC3339, f.nowText); err != nil || req.now.Unix() <= 0 {
			return request{}, fmt.Errorf("--now %q is not a time like 2026-01-02T15:04:05Z", f.nowText)
		}
		req.now = req.now.UTC().Truncate(time.Second)
	}
	switch {
	case !req.now.IsZero() && len(f.files) == 0:
		err = errors.New("--now goes with -f; a cluster tells its own time")
	case namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0:
		err = fmt.Errorf("-n %q is not a namespace's name, which has only lower-case letters, digits and dashes", namespace)
	case len(args) > 0 && f.allNamespaces:
		err = errors.New("a name cannot be looked up in all namespaces; use -n NAMESPACE in place of -A")
	case len(args) > 0 && f.selector != "":
		err = errors.New("give either names or -l, not both")
	case len(f.deep) > 0 && len(f.files) > 0:
		err = errors.New("--deep needs a cluster, and -f reads a file; a snapshot saved with --deep replays without it")
	case f.nodeExec != "" && len(f.files) > 0:
		err = errors.New("--node-exec needs a cluster, and -f reads a file; add a capture from node-script with another -f")
	case slices.Contains(f.files[slices.Index(f.files, "-")+1:], "-"):
		err = errors.New("-f - can be given only once")
	case slices.Contains(f.files, ""):
		err = errors.New("-f needs a file's name, or - for standard input")
	case cmd.Flags().Changed("save") && (f.save == "" || f.save == "-"):
		err = errors.New("--save needs a file's name; standard output holds the report")
	case f.timeout < 0:
		err = errors.New("--timeout cannot be negative")
	}
	return req, err
}

func parseName(arg string) (name, error) {
	n := name{name: arg}
	typeName, rest, typed := strings.Cut(arg, "/")
	if typed {
		n = name{typeName: typeName, name: rest}
	}
	if typed && typeName == "" || n.name == "" || n.name == "." || n.name == ".." || strings.ContainsAny(n.name, "/% \t\r\n") {
		return name{}, fmt.Errorf("%q is neither POD nor TYPE/NAME; a namespace goes after -n, and a file after -f", arg)
	}
	return n, nil
}
