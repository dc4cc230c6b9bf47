// Command kubectl-podcause says why a pod will not go away or will not stay up.
package main

import (
	"os"
	"runtime/debug"

	"github.com/podcause/podcause/internal/cli"
)

func main() {
	// A run keeps little of what it reads, so earlier collections cost little and cut the peak by a quarter.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
	}
	os.Exit(cli.Main(os.Args, os.Stdin, os.Stdout, os.Stderr))
}
