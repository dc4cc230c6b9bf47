package cluster

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Field numbers in runtime.Unknown, and in every list type.
const (
	envelopeRaw  = 2
	listMetadata = 1
	listItems    = 2
)

// streamList hands each item of a list to visit as it arrives, and returns the
// list's metadata. The libraries' decoders need the whole list in memory.
func streamList(body io.Reader, visit func(encoded) error) (metav1.ListMeta, error) {
	r := bufio.NewReaderSize(body, 64<<10)
	start, err := r.Peek(len(protobufMagic))
	if err != nil {
		return metav1.ListMeta{}, err
	}
	if string(start) != protobufMagic {
		return streamJSON(r, visit)
	}
	// Peek has shown that these bytes are there.
	_, _ = r.Discard(len(protobufMagic))
	return streamProtobuf(&wireReader{r: r}, visit)
}

func streamProtobuf(w *wireReader, visit func(encoded) error) (metav1.ListMeta, error) {
	field, size, err := w.header()
	for err == nil && field != envelopeRaw {
		if _, err = w.value(size); err == nil {
			field, size, err = w.header()
		}
	}
	if err != nil {
		return metav1.ListMeta{}, err
	}
	// The envelope states the list's length, so a cut between two items shows too.
	var meta metav1.ListMeta
	for end := w.offset + size; w.offset < end; {
		field, size, err := w.header()
		if err != nil {
			return metav1.ListMeta{}, err
		}
		data, err := w.value(size)
		switch {
		case err != nil:
		case field == listItems:
			err = visit(encoded{data: data, protobuf: true})
		case field == listMetadata && meta.Unmarshal(data) != nil:
			err = errUnreadable
		}
		if err != nil {
			return metav1.ListMeta{}, err
		}
	}
	return meta, nil
}

// wireReader reads length-delimited protobuf fields, the only kind in a list.
type wireReader struct {
	r      *bufio.Reader
	offset uint64
	buffer []byte
}

func (w *wireReader) ReadByte() (byte, error) {
	w.offset++
	return w.r.ReadByte()
}

func (w *wireReader) header() (field protowire.Number, size uint64, err error) {
	tag, err := binary.ReadUvarint(w)
	if err != nil {
		return 0, 0, err
	}
	field, kind := protowire.DecodeTag(tag)
	if kind != protowire.BytesType {
		return 0, 0, errUnreadable
	}
	size, err = binary.ReadUvarint(w)
	return field, size, err
}

func (w *wireReader) value(size uint64) ([]byte, error) {
	if size > maxObjectBytes {
		return nil, errTooLarge
	}
	w.offset += size
	w.buffer = slices.Grow(w.buffer[:0], int(size))[:size]
	_, err := io.ReadFull(w.r, w.buffer)
	return w.buffer, err
}

func streamJSON(r io.Reader, visit func(encoded) error) (metav1.ListMeta, error) {
	j := &jsonList{input: io.LimitedReader{R: r, N: maxObjectBytes}}
	j.decoder = json.NewDecoder(&j.input)
	err := j.read(visit)
	_, badSyntax := errors.AsType[*json.SyntaxError](err)
	_, badType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && j.input.N == 0:
		return metav1.ListMeta{}, errTooLarge
	case badSyntax, badType, err == nil && !j.hasItems:
		return metav1.ListMeta{}, errUnreadable
	}
	return j.meta, err
}

type jsonList struct {
	// input is topped up for each item, which bounds the decoder's buffer.
	input    io.LimitedReader
	decoder  *json.Decoder
	value    json.RawMessage
	meta     metav1.ListMeta
	hasItems bool
}

func (j *jsonList) read(visit func(encoded) error) error {
	if err := j.expect('{'); err != nil {
		return err
	}
	for j.decoder.More() {
		key, err := j.decoder.Token()
		switch {
		case err != nil:
		case key == "items":
			err = j.items(visit)
		case key == "metadata":
			err = j.decoder.Decode(&j.meta)
		default:
			err = j.decoder.Decode(&j.value)
		}
		if err != nil {
			return err
		}
	}
	return j.expect('}')
}

func (j *jsonList) items(visit func(encoded) error) error {
	j.hasItems = true
	// An empty list may be null.
	if open, err := j.decoder.Token(); err != nil || open == nil {
		return err
	} else if open != json.Delim('[') {
		return errUnreadable
	}
	for j.decoder.More() {
		j.input.N = maxObjectBytes
		if err := j.decoder.Decode(&j.value); err != nil {
			return err
		}
		if err := visit(encoded{data: j.value}); err != nil {
			return err
		}
	}
	return j.expect(']')
}

func (j *jsonList) expect(delimiter json.Delim) error {
	token, err := j.decoder.Token()
	if err == nil && token != delimiter {
		return errUnreadable
	}
	return err
}
