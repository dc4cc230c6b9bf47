//go:build linux

package main

import (
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"log"
	"syscall"
)

// From the kernel's include/uapi/linux/fuse.h, protocol 7.31.
const (
	opLookup      = 1
	opForget      = 2
	opGetattr     = 3
	opOpen        = 14
	opRead        = 15
	opInit        = 26
	opInterrupt   = 36
	opBatchForget = 42

	requestHeaderSize = 40
	rootNode          = 1
	fileNode          = 2
	openDirectIO      = 1
)

type fuseAttr struct {
	Node, Size, Blocks uint64
	_                  [36]byte // times
	Mode, Links        uint32
	_                  [20]byte // owner, device, block size and flags
}

// fuse serves a read-only file system in which every name is the same empty file.
func fuse(flags *flag.FlagSet) func() error {
	at := flags.String("at", "", "the mount point")
	ignore := flags.String("ignore", "", "the requests to leave unanswered: reads or all")
	return func() error {
		device, err := syscall.Open("/dev/fuse", syscall.O_RDWR|syscall.O_CLOEXEC, 0)
		if err != nil {
			return fmt.Errorf("open /dev/fuse: %w", err)
		}
		options := fmt.Sprintf("fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", device)
		if err := syscall.Mount("shopfs", *at, "fuse.shopfs", 0, options); err != nil {
			return fmt.Errorf("mount %s: %w", *at, err)
		}
		log.Print("mounted")
		request := make([]byte, 1<<17)
		for {
			if _, err := syscall.Read(device, request); errors.Is(err, syscall.EINTR) {
				continue
			} else if err != nil {
				return fmt.Errorf("read /dev/fuse: %w", err)
			}
			op := binary.NativeEndian.Uint32(request[4:])
			switch {
			case op == opForget || op == opBatchForget || op == opInterrupt:
			// Once the daemon has taken a request, not even SIGKILL ends the wait for its answer.
			case *ignore == "all" && op != opInit, *ignore == "reads" && op == opRead:
				log.Printf("ignoring request %d", op)
			default:
				if _, err := syscall.Write(device, answerFuse(op, request[:requestHeaderSize])); err != nil {
					log.Printf("answering request %d: %v", op, err)
				}
			}
		}
	}
}

func answerFuse(op uint32, header []byte) []byte {
	unique, node := binary.NativeEndian.Uint64(header[8:]), binary.NativeEndian.Uint64(header[16:])
	var (
		body  []byte
		errno syscall.Errno
	)
	switch op {
	case opInit:
		body = pack([16]uint32{7, 31})
	case opLookup:
		body = pack([5]uint64{fileNode}, attrOf(fileNode))
	case opGetattr:
		body = pack([2]uint64{}, attrOf(node))
	case opOpen:
		// A read through the page cache would wait for a page, and that wait can be killed.
		body = pack(uint64(0), [2]uint32{openDirectIO})
	case opRead:
	default:
		errno = syscall.ENOSYS
	}
	return pack(uint32(16+len(body)), -int32(errno), unique, body)
}

func attrOf(node uint64) fuseAttr {
	if node == rootNode {
		return fuseAttr{Node: node, Mode: syscall.S_IFDIR | 0o555, Links: 2}
	}
	return fuseAttr{Node: node, Mode: syscall.S_IFREG | 0o444, Links: 1}
}

func pack(values ...any) (out []byte) {
	for _, v := range values {
		var err error
		if out, err = binary.Append(out, binary.NativeEndian, v); err != nil {
			panic(err)
		}
	}
	return out
}
