package cli

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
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
	target, err := saveTarget(path)
	if err == nil {
		err = atomicfile.Replace(target, func(w io.Writer) error { return encode(w, path, snapshot) })
	}
	return saveError(path, err)
}

func encode(w io.Writer, path string, snapshot *evidence.Snapshot) error {
	if !strings.HasSuffix(path, ".gz") {
		return snapshot.Save(w)
	}
	zipped := gzip.NewWriter(w)
	return cmp.Or(snapshot.Save(zipped), zipped.Close())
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
	return fmt.Errorf("cannot save to %s: %w", path, withoutPath(err))
}
