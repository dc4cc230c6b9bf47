package logread

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var refusedByLoopback = Clue{Kind: ConnectFailed, Detail: Refused, IP: "127.0.0.1", Port: 45432}

// Each file in testdata is the output of a real program that failed, with its
// directory renamed to /app.
var captured = map[string]struct {
	want  Clue
	frame string
}{
	"bash-crlf":       {want: Clue{Kind: NotExecutable, Detail: Loader, Path: "./crlf.sh"}},
	"bash-unbound":    {want: Clue{Kind: SettingMissing, Name: "DB_HOST"}},
	"busybox-command": {want: Clue{Kind: CommandNotFound, Name: "gunicornx"}},
	"busybox-httpd":   {want: Clue{Kind: AddressInUse}},
	"busybox-nc":      {want: Clue{Kind: ConnectFailed, Detail: Refused, IP: "127.0.0.1"}},
	"busybox-usage":   {want: Clue{Kind: BadArguments, Name: "-Z"}},
	"busybox-wget":    {want: refusedByLoopback},
	"curl-refused":    {want: Clue{Kind: ConnectFailed, IP: "127.0.0.1", Port: 45432}},
	"dash-mode":       {want: Clue{Kind: NotExecutable, Detail: Mode, Path: "./run.sh"}},
	"dash-required":   {want: Clue{Kind: SettingMissing, Name: "API_TOKEN"}},
	"env-crlf":        {want: Clue{Kind: NotExecutable, Detail: CRLF}},
	"go-bind":         {want: Clue{Kind: AddressInUse, Port: 45080}},
	"go-dial":         {want: refusedByLoopback},
	"go-dump":         {Clue{Kind: Failure}, "main.main (/app/main.go:12)"},
	"go-flag":         {want: Clue{Kind: BadArguments, Name: "-prot"}},
	"go-full":         {want: Clue{Kind: DiskFull, Path: "/dev/full"}},
	"go-nil":          {Clue{Kind: Failure}, "main.(*store).load (/app/main.go:5)"},
	"go-repanic":      {Clue{Kind: Failure}, "main.(*store).load (/app/main.go:5)"},
	"java-bug":        {Clue{Kind: Failure}, "Shop.main (Shop.java:5)"},
	"java-chain":      {Clue{Kind: ConnectFailed, Detail: Refused, Host: "localhost", Port: 45432}, "Shop.connect (Shop.java:2)"},
	"java-class":      {want: Clue{Kind: LibraryMissing, Name: "com.shop.Main"}},
	"java-heap":       {Clue{Kind: HeapExhausted, Name: "java"}, "Shop.main (Shop.java:4)"},
	"java-option":     {want: Clue{Kind: BadArguments, Name: "Quick"}},
	"nginx-directive": {want: Clue{Kind: ConfigInvalid, Name: "servr", Path: "/app/nginx.conf", LineNumber: 3}},
	"node-aggregate":  {want: refusedByLoopback},
	"node-bind":       {want: Clue{Kind: AddressInUse, Port: 45080}},
	"node-bug":        {Clue{Kind: Failure}, "total (/app/bug.js:2:18)"},
	"node-fetch":      {want: refusedByLoopback},
	"node-heap":       {want: Clue{Kind: HeapExhausted, Name: "node"}},
	"node-module":     {Clue{Kind: LibraryMissing, Name: "left-padder"}, "Object.<anonymous> (/app/mod.js:1:1)"},
	"perl-module":     {want: Clue{Kind: LibraryMissing, Name: "Shop/Cart.pm"}},
	"php-bug":         {Clue{Kind: Failure}, "boot (/app/bug.php:3)"},
	"php-heap":        {want: Clue{Kind: HeapExhausted, Name: "php"}},
	"python-args":     {want: Clue{Kind: BadArguments, Name: "--workers"}},
	"python-env":      {Clue{Kind: SettingMissing, Name: "TOKEN"}, "settings (/app/app.py:3)"},
	"python-file":     {Clue{Kind: FileMissing, Path: "/etc/shop/rates.csv"}, "<module> (/app/app.py:12)"},
	"python-handled":  {Clue{Kind: Failure}, "<module> (/app/app.py:15)"},
	"python-int":      {Clue{Kind: ConfigInvalid, Name: "REDIS_PORT", Value: "tcp://10.96.4.7:6379"}, "<module> (/app/app.py:9)"},
	"python-key":      {Clue{Kind: Failure}, "<module> (/app/app.py:11)"},
	"python-mod":      {Clue{Kind: LibraryMissing, Name: "flask_missing"}, "<module> (/app/app.py:8)"},
	"python-url":      {Clue{Kind: ConnectFailed, Detail: Refused}, "<module> (/app/app.py:7)"},
	"redis-bind":      {want: Clue{Kind: AddressInUse, Port: 45080}},
	"redis-config":    {want: Clue{Kind: ConfigInvalid, Name: "maxmemroy", LineNumber: 2}},
	"ruby-dial":       {refusedByLoopback, "initialize (dial.rb:3)"},
	"ruby-env":        {Clue{Kind: SettingMissing, Name: "SECRET_KEY_BASE"}, "fetch (env.rb:2)"},
	"ruby-gem":        {Clue{Kind: LibraryMissing, Name: "sinatrax"}, "<main> (gem.rb:1)"},
	"rust-bug":        {Clue{Kind: Failure}, "main.rs:5:61"},
	"rust-dial":       {want: Clue{Kind: ConnectFailed, Detail: Refused}},
	"rust-env":        {Clue{Kind: SettingMissing, Name: "API_KEY"}, "main.rs:3:45"},
}

func capturedLogs(tb testing.TB) map[string]string {
	tb.Helper()
	files, err := filepath.Glob("testdata/*.log")
	if err != nil || len(files) != len(captured) {
		tb.Fatalf("found %d logs for %d expectations: %v", len(files), len(captured), err)
	}
	logs := map[string]string{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			tb.Fatal(err)
		}
		logs[strings.TrimSuffix(filepath.Base(file), ".log")] = string(data)
	}
	return logs
}

func TestCapturedLogs(t *testing.T) {
	for name, log := range capturedLogs(t) {
		t.Run(name, func(t *testing.T) {
			c, got := captured[name], Read(strings.Split(log, "\n"))
			if diff := cmp.Diff(&c.want, got.Decisive, meaningOnly); diff != "" {
				t.Fatalf("(-want +got):\n%s", diff)
			}
			if !got.Decisive.Fatal || got.Frame != c.frame {
				t.Errorf("got fatal %t, frame %q; want true, %q", got.Decisive.Fatal, got.Frame, c.frame)
			}
		})
	}
}
