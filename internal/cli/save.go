package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/podcause/podcause/internal/atomicfile"
	"github.com/podcause/podcause/internal/evidence"
)

// checkSavable finds a bad path before the run, when the evidence costs nothing to lose.
func checkSavable(path string) error {
	return withTarget(path, func(target string) error { return atomicfile.Probe(filepath.Dir(target)) })
}

func save(path string, snapshot *evidence.Snapshot) error {
	write := snapshot.Save
	if strings.HasSuffix(path, ".gz") {
		write = snapshot.SaveGzip
	}
	return withTarget(path, func(target string) error { return atomicfile.Replace(target, write) })
}

// withTarget calls use with the file that path leads to.
func withTarget(path string, use func(target string) error) error {
	switch info, err := os.Stat(path); {
	case err != nil:
		return saveError(path, use(path))
	case info.IsDir():
		return saveError(path, errors.New("it is a directory"))
	case !info.Mode().IsRegular():
		// A rename would replace the device or the pipe itself.
		return saveError(path, errors.New("it is not a regular file"))
	}
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		err = use(target)
	}
	return saveError(path, err)
}

func saveError(path string, err error) error {
	if err == nil {
		return nil
	}
	// The message has the path already, and does not need the system call.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot save to %s: %w", path, err)
}
