//go:build linux

package main

import (
	"context"
	"encoding/binary"
	"io"
	"log"
	"net"
	"net/http"
	"os/signal"
	"path"
	"slices"
	"syscall"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. The kubelet's plugin APIs need only its
// length-delimited fields: strings, messages and map entries.
type message []byte

func field[T ~string | ~[]byte](number protowire.Number, value T) message {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), []byte(value))
}

func (m message) all(number protowire.Number) (values []message) {
	for len(m) > 0 {
		found, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		if found == number && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(m[protowire.SizeTag(found):])
			values = append(values, value)
		}
		m = m[size:]
	}
	return values
}

func (m message) text(number protowire.Number) string {
	if values := m.all(number); len(values) > 0 {
		return string(values[0])
	}
	return ""
}

type method func(request message) (reply message, err error)

// methods serves unary gRPC calls by their names, whatever their service.
type methods map[string]method

func always(reply message) method {
	return func(message) (message, error) { return reply, nil }
}

func (m methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const (
		prefixSize                  = 5 // a compression flag and a length
		ok, unimplemented, internal = "0", "12", "13"
	)
	w.Header().Set("Content-Type", "application/grpc")
	call := m[path.Base(r.URL.Path)]
	request, err := io.ReadAll(r.Body)
	if call == nil || err != nil || len(request) < prefixSize {
		w.Header().Set("Grpc-Status", unimplemented)
		return
	}
	reply, err := call(request[prefixSize:])
	log.Printf("%s: error %v", r.URL.Path, err)
	if err != nil {
		w.Header().Set("Grpc-Status", internal)
		w.Header().Set("Grpc-Message", err.Error())
		return
	}
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", ok)
	if _, err := w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(reply))), reply...)); err != nil {
		log.Print(err)
	}
}

// servePlugin registers with the kubelet, and serves it on the same socket.
func servePlugin(kind, name, version string, m methods) error {
	m["GetInfo"] = always(slices.Concat(field(1, kind), field(2, name), field(4, version)))
	m["NotifyRegistrationStatus"] = always(nil)
	listener, err := net.Listen("unix", "/var/lib/kubelet/plugins_registry/"+name+".sock")
	if err != nil {
		return err
	}
	// Closing the listener removes the socket, which is how a plugin unregisters.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { listener.Close() })
	server := http.Server{Handler: m, Protocols: new(http.Protocols)}
	server.Protocols.SetUnencryptedHTTP2(true)
	return server.Serve(listener)
}
