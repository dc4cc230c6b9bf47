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

	"github.com/podcause/podcause/internal/evidence"
)

// checkSavable finds a bad path before the run, when the evidence costs nothing to lose.
func checkSavable(path string) error {
	draft, _, err := createDraft(path)
	if err == nil {
		err = cmp.Or(draft.Close(), os.Remove(draft.Name()))
	}
	return saveError(path, err)
}

// save replaces path in one step, so that it never holds half a snapshot.
func save(path string, snapshot *evidence.Snapshot) error {
	draft, target, err := createDraft(path)
	if err != nil {
		return saveError(path, err)
	}
	if err = cmp.Or(encode(draft, path, snapshot), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), target)
	}
	if err != nil {
		os.Remove(draft.Name())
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

// createDraft makes a file of mode 0600 beside the one that path leads to.
func createDraft(path string) (draft *os.File, target string, err error) {
	target = path
	if info, err := os.Stat(path); err == nil {
		switch {
		case info.IsDir():
			return nil, "", errors.New("it is a directory")
		case !info.Mode().IsRegular():
			// A rename would replace the device or the pipe itself.
			return nil, "", errors.New("it is not a regular file")
		}
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return nil, "", err
		}
	}
	draft, err = os.CreateTemp(filepath.Dir(target), ".podcause-*")
	return draft, target, err
}

func saveError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot save to %s: %w", path, withoutPath(err))
}
