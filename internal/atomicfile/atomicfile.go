// Package atomicfile writes files of mode 0600 that are whole or not there.
package atomicfile

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
)

const draftPattern = ".podcause-*"

// Create makes a new file, named as by os.CreateTemp, and syncs it. It removes the file if a step fails.
func Create(dir, pattern string, fill func(io.Writer) error) (path string, err error) {
	file, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	if err := cmp.Or(fill(file), file.Sync(), file.Close()); err != nil {
		os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// Replace writes a draft beside path and renames it, so that path never holds half a file.
func Replace(path string, fill func(io.Writer) error) error {
	draft, err := Create(filepath.Dir(path), draftPattern, fill)
	if err != nil {
		return err
	}
	if err = os.Rename(draft, path); err != nil {
		os.Remove(draft)
	}
	return err
}

// Probe checks that a file can be made in dir.
func Probe(dir string) error {
	draft, err := Create(dir, draftPattern, Bytes(nil))
	if err != nil {
		return err
	}
	return os.Remove(draft)
}

// Bytes fills a file with data.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}
