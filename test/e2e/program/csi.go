//go:build linux

package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"syscall"

	"google.golang.org/protobuf/encoding/protowire"
)

// csi is a CSI node plugin whose volumes are tmpfs mounts. The field numbers are
// those of the specification's csi.proto.
func csi(flags *flag.FlagSet) func() error {
	name := flags.String("name", "", "the driver's name")
	return func() error {
		node, err := os.Hostname()
		if err != nil {
			return err
		}
		return servePlugin("CSIPlugin", *name, "1.0.0", methods{
			"NodeGetInfo":         always(field(1, node)),
			"NodeGetCapabilities": always(nil),
			"NodePublishVolume":   onPath(4, publish),
			"NodeUnpublishVolume": onPath(2, unpublish),
		})
	}
}

// onPath is a method that acts on the path in one field, and has an empty reply.
func onPath(number protowire.Number, act func(string) error) method {
	return func(request message) (message, error) { return nil, act(request.text(number)) }
}

func publish(target string) error {
	if err := os.MkdirAll(target, 0o750); err != nil {
		return err
	}
	return syscall.Mount("shelf", target, "tmpfs", 0, "size=1m")
}

func unpublish(target string) error {
	// A repeated call finds nothing mounted, and must succeed.
	if err := syscall.Unmount(target, 0); err != nil && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, syscall.ENOENT) {
		return fmt.Errorf("unmount %s: %w", target, err)
	}
	return os.RemoveAll(target)
}
