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
	target, err := saveTarget(path)
	if err == nil {
		err = atomicfile.Probe(filepath.Dir(target))
	}
	return saveError(path, err)
}

func save(path string, snapshot *evidence.Snapshot) error {
	write := snapshot.Save
	if strings.HasSuffix(path, ".gz") {
		write = snapshot.SaveGzip
	}
	target, err := saveTarget(path)
	if err == nil {
		err = atomicfile.Replace(target, write)
	}
	return saveError(path, err)
}

// saveTarget is the file that path leads to.
func saveTarget(path string) (string, error) {
	if info, err := os.Stat(path); err == nil {
		switch {
		case info.IsDir():
			return "", errors.New("it is a directory")
		case !info.Mode().IsRegular():
			// A rename would replace the device or the pipe itself.
			return "", errors.New("it is not a regular file")
		}
		return filepath.EvalSymlinks(path)
	}
	return path, nil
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
