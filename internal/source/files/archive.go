package files

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/podcause/podcause/internal/source/bundle"
)

const (
	zipMagic  = "PK\x03\x04"
	gzipMagic = "\x1f\x8b"
	tarMagic  = "ustar"
	tarMarkAt = 257
)

// member is one file, given by itself or found in a folder or an archive.
type member struct {
	// name is for messages.
	name string
	// path is its place in its folder or archive.
	path string
	bundle.Entry
	nesting int
	// found is set for a file that was not named on the command line.
	found bool
}

func isZip(file io.ReaderAt) bool {
	magic := make([]byte, len(zipMagic))
	_, err := file.ReadAt(magic, 0)
	return err == nil && string(magic) == zipMagic
}

// readStream takes off one layer of compression or archive, or else reads text.
func (l *loader) readStream(m member, r io.Reader) error {
	if m.nesting > maxNesting {
		return overLimit("archives and compression nest more than %d deep", maxNesting)
	}
	in := bufio.NewReader(r)
	start, err := in.Peek(tarMarkAt + len(tarMagic) + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch {
	case bytes.HasPrefix(start, []byte(gzipMagic)):
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		m.nesting++
		return l.readStream(m, l.meter.expansion(unzipped))
	case bytes.HasPrefix(start, []byte(zipMagic)):
		data, err := readWhole(in, "a zip that is piped or inside another archive")
		if err != nil {
			return err
		}
		return l.readZip(m, bytes.NewReader(data), int64(len(data)))
	case len(start) > tarMarkAt && bytes.HasPrefix(start[tarMarkAt:], []byte(tarMagic)) && bytes.IndexByte(start, 0) >= 0:
		return l.readTar(m, in)
	}
	return l.readText(m, in)
}

func (l *loader) readTar(m member, r io.Reader) error {
	c := l.open(m)
	defer c.close()
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errLimit):
			return err
		case err != nil:
			l.failures = append(l.failures, failure{member: m, err: err, hidesPods: true})
			return nil
		}
		if err := l.meter.addMember(); err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		open := func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }
		if err := c.read(c.place(header.Name), open); err != nil {
			return err
		}
	}
}

func (l *loader) readZip(m member, r io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(r, size)
	if errors.Is(err, zip.ErrFormat) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	c := l.open(m)
	defer c.close()
	var listed []listedMember
	for _, file := range archive.File {
		if err := l.meter.addMember(); err != nil {
			return err
		}
		if file.Mode().IsRegular() {
			// Windows PowerShell writes backslashes.
			listed = append(listed, listedMember{c.place(strings.ReplaceAll(file.Name, `\`, "/")), through(l.meter.expansion, file.Open)})
		}
	}
	return c.readAll(listed)
}

// readFolder follows no link, and os.Root holds to that if the folder changes meanwhile.
func (l *loader) readFolder(m member, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	c := l.open(m)
	defer c.close()
	c.base = baseOf(filepath.ToSlash(absolute))
	var listed []listedMember
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return err
		case err != nil:
			l.failures = append(l.failures, failure{member: c.place(name), err: err, hidesPods: true})
		case entry.Type().IsRegular():
			open := func() (io.ReadCloser, error) { return root.Open(name) }
			listed = append(listed, listedMember{c.place(name), through(l.meter.source, open)})
		}
		return l.meter.addMember()
	})
	if err != nil {
		return err
	}
	return c.readAll(listed)
}

// baseOf keeps as much of a folder's own path as a layout needs: its name, and its parent's for a must-gather's namespace.
func baseOf(dir string) string {
	if parent := path.Base(path.Dir(dir)); parent == "namespaces" || parent == "cluster-resources" {
		return path.Join(parent, path.Base(dir))
	}
	return path.Base(dir)
}

type opener func() (io.ReadCloser, error)

func through(count func(io.Reader) io.Reader, open opener) opener {
	return func() (io.ReadCloser, error) {
		file, err := open()
		return struct {
			io.Reader
			io.Closer
		}{count(file), file}, err
	}
}
