package investigate

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/files"
)

// Options say what to diagnose. Errors refer to a field by its command-line flag.
type Options struct {
	// Namespace is empty unless the user gave one.
	Namespace     string
	AllNamespaces bool
	Selector      string
	// Targets are each POD or TYPE/NAME.
	Targets []string

	// Files are read in place of a cluster. The path files.Stdin stands for Stdin.
	Files     []string
	Stdin     io.Reader
	StdinName string
	// Now overrides the time that the files give.
	Now time.Time

	// Timeout limits the diagnosis, and separately the reading of files. Zero is no limit.
	Timeout time.Duration
	// NoCache keeps every read off the API server's watch cache, which may be a little stale.
	NoCache bool
	// These three are passed on to the Request.
	Baseline bool
	Also     func(*evidence.Snapshot) []evidence.Query
	Progress func([]evidence.Query)
}

// Validate finds the mistakes that show before anything is read.
func (o Options) Validate() error {
	for _, target := range o.Targets {
		if _, _, err := ParseTarget(target); err != nil {
			return err
		}
	}
	switch _, err := labels.Parse(o.Selector); {
	case err != nil:
		return fmt.Errorf("-l %q is not a label selector: %w", o.Selector, err)
	case !o.Now.IsZero() && len(o.Files) == 0:
		return errors.New("--now needs -f; with a cluster, podcause uses the API server's time")
	case o.Namespace != "" && len(validation.IsDNS1123Label(o.Namespace)) > 0:
		return fmt.Errorf("-n %q is not a valid namespace name; use only lower-case letters, digits and dashes", o.Namespace)
	case len(o.Targets) > 0 && o.AllNamespaces:
		return errors.New("a name cannot be looked up in all namespaces; use -n NAMESPACE instead of -A")
	case len(o.Targets) > 0 && o.Selector != "":
		return errors.New("give either names or -l, not both")
	case slices.Contains(o.Files[slices.Index(o.Files, files.Stdin)+1:], files.Stdin):
		return errors.New("-f - can be given only once")
	case slices.Contains(o.Files, ""):
		return errors.New("-f needs a file name, or - for standard input")
	case o.Timeout < 0:
		return errors.New("--timeout cannot be negative")
	}
	return nil
}

// ParseTarget splits TYPE/NAME. A bare POD has no type. Only a source can tell what a type means.
func ParseTarget(target string) (typeName, name string, err error) {
	typeName, name, typed := strings.Cut(target, "/")
	if !typed {
		typeName, name = "", target
	}
	if typed && typeName == "" || name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/% \t\r\n") {
		return "", "", fmt.Errorf("%q is neither POD nor TYPE/NAME; use -n for a namespace, and -f for a file", target)
	}
	return typeName, name, nil
}
