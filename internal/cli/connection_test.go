package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
)

// A flag that kubectl gains fails this test until it is carried, or listed here.
func TestEveryConnectionFlagIsRepeatedOrLeftOutOnPurpose(t *testing.T) {
	leftOut := []string{"token", "password", "namespace", "request-timeout", "cache-dir", "disable-compression"}
	kube := kubeFlags{genericclioptions.NewConfigFlags(true).WithDeprecatedPasswordFlag()}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	kube.AddFlags(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		value, want := "/"+f.Name, " --"+f.Name+"="
		if f.Value.Type() == "bool" {
			value, want = "true", " --"+f.Name+" "
		}
		if err := f.Value.Set(value); err != nil {
			t.Fatal(err)
		}
		if command := kube.connection().Kubectl("", "version"); strings.Contains(command, want) == slices.Contains(leftOut, f.Name) {
			t.Errorf("--%s: got %s", f.Name, command)
		}
	})
}
