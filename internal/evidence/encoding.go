package evidence

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes bounds a snapshot after decompression.
const maxFileBytes = 1 << 30

const sniffBytes = 4 << 10

var errCut = errors.New("the file is cut short; copy or save it again")

// readText undoes gzip, UTF-16 and a byte-order mark.
func readText(r io.Reader) ([]byte, error) {
	in := bufio.NewReader(r)
	if magic, _ := in.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		in = bufio.NewReader(unzipped)
	}
	text := bufio.NewReaderSize(AsUTF8(in), sniffBytes)
	// A large file of another kind is refused from its first bytes.
	start, err := text.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if start = bytes.TrimSpace(start); len(start) > 0 && start[0] != '{' {
		return nil, errNotSnapshot
	}
	data, err := io.ReadAll(io.LimitReader(text, maxFileBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxFileBytes:
		return nil, fmt.Errorf("the file holds more than %d MiB, the limit for a snapshot", maxFileBytes>>20)
	}
	return data, nil
}

// AsUTF8 drops a byte-order mark, and converts the UTF-16 that PowerShell writes, with a mark or without.
func AsUTF8(in *bufio.Reader) io.Reader {
	var fallback transform.Transformer = transform.Nop
	switch start, _ := in.Peek(2); {
	case len(start) < 2:
	case start[1] == 0:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case start[0] == 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case start[0] < utf8.RuneSelf:
		return in
	}
	return transform.NewReader(in, unicode.BOMOverride(fallback))
}
