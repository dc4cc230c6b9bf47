package logread

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestTextLosesItsWrapping(t *testing.T) {
	for line, want := range map[string]string{
		"2026-01-02T10:00:00.123456789Z 2026/01/02 10:00:00 cannot start: no licence": "cannot start: no licence",
		"\x1b[31mERROR\x1b[0m no licence\r":                                           "ERROR no licence",
		"[2026-01-02 10:00:00,123] ERROR no licence":                                  "ERROR no licence",
		`{"level":50,"msg":"cannot start","err":{"message":"no \"pro\" licence"}}`:    `cannot start: no "pro" licence`,
		`{"level":"error","tags":[{"msg":"x"}],"msg":"the line was cut sh`:            "the line was cut sh",
		`ts=2026-01-02T10:00:00Z level=error msg="cannot start" err="no licence"`:     "cannot start: no licence",
		`F0102 10:00:00.000000       1 main.go:9] no licence`:                         "no licence",
	} {
		if got := Read([]string{line}).Decisive; got == nil || got.Text != want {
			t.Errorf("%q: got %+v, want the text %q", line, got, want)
		}
	}
}

func TestOthersAreLastFirstWithoutRepeats(t *testing.T) {
	got := Read([]string{
		"WARN attempt 1: db:5432: connection refused",
		"WARN attempt 2: db:5432: connection refused",
		"connected",
		"WARN lookup otel: no such host",
		"ERROR order 7 is odd",
		"panic: no licence",
	}).Others
	want := []Clue{
		{Kind: NameNotResolved, Detail: NoSuchName, Index: 3, Text: "WARN lookup otel: no such host", Host: "otel"},
		{Kind: ConnectFailed, Detail: Refused, Index: 1, Text: "WARN attempt 2: db:5432: connection refused", Recovered: true, Host: "db", Port: 5432},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestListening(t *testing.T) {
	for line, want := range map[string][]int{
		"listening on :8080": {8080},
		"Listening on 3000":  {3000},
		"INFO:     Uvicorn running on http://0.0.0.0:8000 (Press CTRL+C to quit)": {8000},
		"Tomcat started on port(s): 8081 (http)":                                  {8081},
		"Now listening on: http://[::]:5000":                                      {5000},
		`LOG:  listening on IPv4 address "0.0.0.0", port 5432`:                    {5432},
		"Serving HTTP on 0.0.0.0 port 8000 (http://0.0.0.0:8000/) ...":            {8000},
		`{"level":"info","msg":"starting server","addr":":9090"}`:                 {9090},
		"listen tcp :80: bind: address already in use":                            nil,
		"starting to connect to server db:5432":                                   nil,
		"job started at 10:00:00":                                                 nil,
		"worker started at 2026":                                                  nil,
	} {
		if got := Read([]string{line}).Listening; !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", line, got, want)
		}
	}
}

func TestStopping(t *testing.T) {
	for line, want := range map[string]int{
		"received SIGTERM":                         1,
		"signal 3 (SIGQUIT) received":              1,
		"Commencing graceful shutdown":             1,
		"draining 4 connections":                   1,
		"LOG:  received fast shutdown request":     1,
		"shutting down":                            1,
		"installed a SIGTERM handler":              -1,
		"graceful shutdown timeout is 30s":         -1,
		"ERROR cannot open the log, shutting down": -1,
	} {
		if got := Read([]string{"ready", line}).Stopping; got != want {
			t.Errorf("%q: got %d, want %d", line, got, want)
		}
	}
}

// The seeds are fixed so that a failure repeats.
func TestNoiseDoesNotChangeTheAnswer(t *testing.T) {
	logs := capturedLogs(t)
	names := rapid.SampledFrom(slices.Sorted(maps.Keys(logs)))
	noise := rapid.SliceOfN(rapid.SampledFrom([]string{
		"", "warming cache", "WARN telemetry off: lookup otel: no such host", "LOG_LEVEL is not set, using default",
		`{"level":"info","msg":"request failed","error":"permission denied"}`, "ERROR order 7 has no customer",
	}), 0, 20)
	dress := rapid.SampledFrom([]string{"%s", "%s\r", "\x1b[31m%s\x1b[0m", "2026-01-02T10:00:00.123456789Z %s"})
	for seed := range 500 {
		name, format := names.Example(seed), dress.Example(seed)
		lines := slices.Concat(noise.Example(seed), []string{"starting"}, strings.Split(logs[name], "\n"))
		for i, l := range lines {
			lines[i] = fmt.Sprintf(format, l)
		}
		want := captured[name].want
		if diff := cmp.Diff(&want, Read(lines).Decisive, meaningOnly); diff != "" {
			t.Fatalf("seed %d, %s as %q (-want +got):\n%s", seed, name, format, diff)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range kindCases {
		f.Add(c.line)
	}
	for _, c := range multilineCases {
		lines, _ := unmark(c.log)
		f.Add(strings.Join(lines, "\n"))
	}
	f.Fuzz(func(t *testing.T, log string) {
		lines := strings.Split(log, "\n")
		got := Read(lines)
		clues := got.Others
		if got.Decisive != nil {
			clues = append(clues, *got.Decisive)
		}
		for _, c := range clues {
			if c.Kind == "" || c.Index < 0 || c.Index >= len(lines) || c.Port < 0 || c.Port > 65535 || c.Text == "" || strings.ContainsFunc(c.Text, isControl) {
				t.Errorf("malformed clue %+v", c)
			}
		}
		if got.Stopping < -1 || got.Stopping >= len(lines) {
			t.Errorf("Stopping is %d in %d lines", got.Stopping, len(lines))
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct{ name, format string }{
		{"plain", "2026-01-02 10:00:00 INFO served order %d to customer 81 in 12ms from the warm cache"},
		{"json", `{"level":"info","ts":"2026-01-02T10:00:00Z","msg":"served order","order":%d,"path":"/orders"}`},
		{"retries", "ERROR attempt %d: dial tcp 10.0.0.5:5432: connect: connection refused"},
		{"errors", "ERROR failed to ship order %d"},
		{"frames", "\tat com.shop.Orders.ship(Orders.java:%d)"},
	} {
		for _, size := range []int{600, 6000} {
			lines := make([]string, size)
			for i := range lines {
				lines[i] = fmt.Sprintf(c.format, i)
			}
			b.Run(fmt.Sprint(c.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					Read(lines)
				}
			})
		}
	}
}
