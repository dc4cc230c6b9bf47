//go:build linux

// Command program is the application that the lab's pods and nodes run, under the
// name "shop". Its failures are real ones, worded by Go's own libraries.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

var verbs = map[string]func(*flag.FlagSet) func() error{
	"agent":    agent,
	"census":   census,
	"csi":      csi,
	"dial":     dial,
	"dra":      dra,
	"fuse":     fuse,
	"operator": operator,
	"panic":    crash,
	"serve":    serve,
	"webhook":  webhook,
}

func main() {
	if len(os.Args) < 2 || verbs[os.Args[1]] == nil {
		log.Fatal("usage: shop agent|census|csi|dial|dra|fuse|operator|panic|serve|webhook [flags]")
	}
	flags := flag.NewFlagSet(os.Args[1], flag.ExitOnError)
	run := verbs[os.Args[1]](flags)
	_ = flags.Parse(os.Args[2:]) // ExitOnError
	log.Fatal(run())
}

// crash loads its settings and then runs into a bug.
func crash(flags *flag.FlagSet) func() error {
	config := flags.String("config", "", "settings file")
	after := flags.Duration("after", 0, "how long to run first")
	return func() error {
		settings, err := load(*config)
		if err != nil {
			return err
		}
		time.Sleep(*after)
		var shop struct{ stock map[string]int }
		shop.stock["socks"] = len(settings)
		return nil
	}
}

func load(path string) (settings map[string]any, err error) {
	if path == "" {
		return nil, nil
	}
	log.Printf("loading %s", path)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &settings)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("parse %s: line %d: %w", path, line, err)
	}
	log.Print("starting workers")
	return settings, err
}

// serve answers every path on port 8080.
func serve(flags *flag.FlagSet) func() error {
	healthyFor := flags.Duration("healthy-for", 0, "answer 500 after this long")
	return func() error { return listen(*healthyFor) }
}

func listen(healthyFor time.Duration) error {
	started := time.Now()
	log.Print("listening on :8080")
	return http.ListenAndServe(":8080", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if healthyFor > 0 && time.Since(started) > healthyFor {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
}

// agent keeps a file open, and takes its credentials on the command line, as
// careless agents do.
func agent(flags *flag.FlagSet) func() error {
	path := flags.String("file", "", "the file to keep open")
	flags.String("password", "", "a credential by its name")
	flags.String("upload-to", "", "a credential in a URL")
	return func() error {
		file, err := os.Open(*path)
		if err != nil {
			return err
		}
		log.Print("opened")
		time.Sleep(24 * time.Hour)
		return file.Close()
	}
}

// dial runs for as long as it can reach its dependency.
func dial(flags *flag.FlagSet) func() error {
	to := flags.String("to", "", "the dependency's host:port")
	retry := flags.Bool("retry", false, "outlive a failure")
	thenServe := flags.Bool("serve", false, "serve once the dependency has answered")
	return func() error {
		for ; ; time.Sleep(5 * time.Second) {
			conn, err := net.DialTimeout("tcp", *to, 6*time.Second)
			switch {
			case err == nil:
				conn.Close()
				if *thenServe {
					return listen(0)
				}
			case *retry:
				log.Print(err)
			default:
				return err
			}
		}
	}
}
