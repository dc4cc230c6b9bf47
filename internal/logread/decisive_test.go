package logread

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// In these logs "=> " marks the decisive line. A log with no mark has none.
var multilineCases = []struct {
	name, log string
	want      Clue
	survived  bool
	frame     string
}{
	{name: "a warning above the cause", want: Clue{Kind: SettingMissing, Name: "API_TOKEN"}, log: `
WARN telemetry off: lookup otel: no such host
=> sh: API_TOKEN: parameter not set or null`},
	{name: "standard output lands late", want: Clue{Kind: ReadOnly, Path: "/data"}, log: `
=> mkdir: can't create directory '/data': Read-only file system
starting shop v2
WARN no metrics address`},
	{name: "the address is above", want: Clue{Kind: ConnectFailed, Detail: Refused, Host: "db", IP: "10.0.0.5", Port: 5432}, log: `
listening on :8080
connecting to db:5432
=> nc: can't connect to remote host (10.0.0.5): Connection refused`},
	{name: "the address above is another connection's", want: Clue{Kind: ConnectFailed, Detail: Refused}, log: `
connecting to cache:6379
connected to cache:6379
=> fatal: connection refused`},
	{name: "a retry that succeeds", log: `
ERROR dial tcp 10.0.0.5:5432: connect: connection refused
connected to the database
serving`},
	{name: "a retry and then another fault", want: Clue{Kind: Failure}, log: `
ERROR dial tcp 10.0.0.5:5432: connect: connection refused, retrying
=> FATAL migration 42 failed: column "total" exists`},
	{name: "a retry and then another fault with no reason", want: Clue{Kind: Failure}, log: `
WARN attempt 1: dial tcp 10.0.0.5:4317: connect: connection refused
=> FATAL failed to load the price list`},
	{name: "retries that give up", want: Clue{Kind: ConnectFailed, Detail: Refused, Host: "db", Port: 5432}, log: `
INFO attempt 1: db:5432: connection refused
=> INFO attempt 2: db:5432: connection refused
giving up after 2 attempts`},
	{name: "retries and a bare exit", want: Clue{Kind: NameNotResolved, Detail: NoSuchName, Host: "db"}, log: `
=> level=warn msg="will retry" err="lookup db: no such host"
level=info msg="exiting"`},
	{name: "warnings summed up by a fatal line", want: Clue{Kind: ConnectFailed, Detail: Timeout, IP: "10.0.0.5", Port: 5432}, log: `
=> WARN dial tcp 10.0.0.5:5432: i/o timeout
FATAL could not connect to the database`},
	{name: "retries cut short from outside", log: `
WARN attempt 1: db:5432: connection refused
WARN attempt 2: db:5432: connection refused
received SIGTERM, exiting`},
	{name: "a warning and a bare exit", log: `
WARN telemetry off: lookup otel: no such host
exiting`},
	{name: "a warning and a vague failure", want: Clue{Kind: Failure}, log: `
WARN telemetry off: lookup otel: no such host
=> FATAL startup failed`},
	{name: "an error that the program outlives", want: Clue{Kind: Failure}, survived: true, log: `
=> 10:00:00 ERROR order 7 has no customer
10:00:09 INFO order 8 shipped`},
	{name: "a denial and then a cache time-out", want: Clue{Kind: APIForbidden, User: "u", Verb: "list", Name: "secrets"}, log: `
=> W0102 10:00:00.000000 1 reflector.go:1] secrets is forbidden: User "u" cannot list resource "secrets" in API group "" at the cluster scope
I0102 10:01:00.000000 1 main.go:1] healthz ok
{"level":"error","msg":"Could not wait for Cache to sync","error":"failed to wait for x caches to sync: timed out waiting for cache to be synced"}
{"level":"info","msg":"Stopping and waiting for caches"}
{"level":"error","msg":"error received after stop sequence was engaged","error":"context canceled"}
{"level":"error","msg":"problem running manager","error":"failed to wait for x caches to sync"}`},
	{name: "usage below a runtime error", want: Clue{Kind: FileMissing, Path: "/etc/key"}, log: `
=> Error: open /etc/key: no such file or directory
Usage:
  shop serve [flags]
Flags:
      --strict   fail if API_KEY is not set`},
	{name: "usage alone", want: Clue{Kind: BadArguments}, log: `
=> Usage: nc [OPTIONS] HOST PORT`},
	{name: "MySQL aborts", want: Clue{Kind: Failure}, log: `
=> 2026-01-02T10:00:00.1Z 0 [ERROR] [MY-010457] [Server] --initialize specified but the data directory has files in it. Aborting.
2026-01-02T10:00:00.2Z 0 [ERROR] [MY-013236] [Server] The designated data directory /var/lib/mysql/ is unusable.
2026-01-02T10:00:00.3Z 0 [ERROR] [MY-010119] [Server] Aborting`},
	{name: "PostgreSQL with no room", want: Clue{Kind: DiskFull, Path: "postmaster.pid"}, log: `
chmod: changing permissions of '/var/run/postgresql': Operation not permitted
=> 2026-01-02 10:00:00.000 UTC [1] FATAL:  could not write lock file "postmaster.pid": No space left on device
2026-01-02 10:00:00.001 UTC [1] LOG:  database system is shut down`},
	{name: "PostgreSQL turns a client away", log: `
2026-01-02 10:00:00.000 UTC [1] LOG:  database system is ready to accept connections
2026-01-02 10:00:05.000 UTC [41] FATAL:  password authentication failed for user "shop"`},
	{name: "PostgreSQL rejects its configuration", want: Clue{Kind: ConfigInvalid, Name: "max_conn", Path: "/etc/pg/postgresql.conf", LineNumber: 3}, log: `
=> 2026-01-02 10:00:00.000 GMT [1] LOG:  unrecognized configuration parameter "max_conn" in file "/etc/pg/postgresql.conf" line 3
2026-01-02 10:00:00.000 GMT [1] FATAL:  configuration file "/etc/pg/postgresql.conf" contains errors`},
	{name: "PostgreSQL wants a password", want: Clue{Kind: SettingMissing, Name: "POSTGRES_PASSWORD"}, log: `
=> Error: Database is uninitialized and superuser password is not specified.
       You must specify POSTGRES_PASSWORD to a non-empty value for the
       superuser.`},
	{name: "nginx cannot bind", want: Clue{Kind: AddressInUse, Port: 80}, log: `
=> nginx: [emerg] bind() to 0.0.0.0:80 failed (98: Address already in use)
2026/01/02 10:00:02 [notice] 1#1: try again to bind() after 500ms
nginx: [emerg] still could not bind()`},
	{name: "the file is named above its parse error", want: Clue{Kind: ConfigInvalid, Path: "/etc/shop/shop.yaml", LineNumber: 4}, log: `
loading /etc/shop/shop.yaml
=> panic: yaml: line 4: mapping values are not allowed in this context`},
	{name: "a JSON file that does not parse", want: Clue{Kind: ConfigInvalid, Path: "/etc/shop/shop.json"}, log: `
reading config /etc/shop/shop.json
=> 2026/01/02 10:00:00 invalid character '}' looking for beginning of object key string`},
	{name: "npm's trailer", want: Clue{Kind: LibraryMissing, Name: "ws"}, log: `
=> Error: Cannot find module 'ws'
    at Module._load (node:internal/modules/cjs/loader:1:1)
npm ERR! code ELIFECYCLE
npm ERR! Failed at the shop@1.0.0 start script.`},
	{name: "Node's property block", want: Clue{Kind: ConnectFailed, Detail: Refused, IP: "10.0.0.5", Port: 5432}, frame: "open (/app/db.js:4:9)", log: `
=> Error: keine Verbindung
    at open (/app/db.js:4:9) {
  errno: -111,
  code: 'ECONNREFUSED',
  address: '10.0.0.5',
  port: 5432
}`},
	{name: "an observed panic", want: Clue{Kind: Failure}, frame: "example.com/op/ctl.(*R).Reconcile (/src/ctl/r.go:88)", log: `
=> E0102 10:00:00.000000 1 runtime.go:79] Observed a panic: "assignment to entry in nil map"
goroutine 9 [running]:
example.com/op/util.logPanic({0x1, 0x2})
	/src/util/crash.go:75 +0x99
panic({0x1, 0x2})
	/usr/local/go/src/runtime/panic.go:770 +0x132
example.com/op/ctl.(*R).Reconcile(0x0)
	/src/ctl/r.go:88 +0x1d`},
	{name: "a stack inside JSON", want: Clue{Kind: NameNotResolved, Host: "db"}, frame: "com.shop.Db.open (Db.java:9)", log: `
=> {"level":"ERROR","message":"Application run failed","stack_trace":"java.lang.IllegalStateException: no pool\n\tat com.shop.Db.open(Db.java:9)\nCaused by: java.net.UnknownHostException: db\n\t... 3 more"}`},
	{name: "a Java message of several lines", want: Clue{Kind: ConnectFailed, Detail: Refused, Host: "mysql", Port: 3306}, frame: "com.shop.Db.open (Db.java:9)", log: `
2026-01-02 10:00:00.000 ERROR 1 --- [main] o.s.boot.SpringApplication : Application run failed
java.sql.SQLException: no link to jdbc:mysql://mysql:3306/shop

The driver has not received any packets.
	at com.mysql.cj.Driver.connect(Driver.java:1)
	at com.shop.Db.open(Db.java:9) ~[app.jar:1.0]
=> Caused by: java.net.ConnectException: Connection refused
	at java.base/sun.nio.ch.Net.connect0(Native Method)
	... 12 common frames omitted`},
	{name: "a Java warning with a stack", log: `
10:00:00 WARN exporter is off
java.net.ConnectException: Connection refused
	at com.shop.Otel.start(Otel.java:3)`},
	{name: "Spring's report", want: Clue{Kind: AddressInUse, Port: 8080}, log: `
***************************
APPLICATION FAILED TO START
***************************

Description:

=> Web server failed to start. Port 8080 was already in use.

Action:

Identify and stop the process that's listening on port 8080.`},
	{name: ".NET inner exception", want: Clue{Kind: ConnectFailed, Detail: Refused, IP: "10.0.0.5", Port: 5432}, frame: "Shop.Program.Main (/src/Program.cs:12)", log: `
Unhandled exception. Npgsql.NpgsqlException (0x80004005): Failed to connect to 10.0.0.5:5432
=>  ---> System.Net.Sockets.SocketException (111): Connection refused
   at Npgsql.Connector.Connect(Timeout t)
   --- End of inner exception stack trace ---
   at Shop.Program.Main(String[] args) in /src/Program.cs:line 12`},
	{name: "pydantic", want: Clue{Kind: SettingMissing, Name: "database_url"}, frame: "<module> (/app/main.py:9)", log: `
Traceback (most recent call last):
  File "/app/main.py", line 9, in <module>
    settings = Settings()
=> pydantic_core._pydantic_core.ValidationError: 1 validation error for Settings
database_url
  Field required [type=missing, input_value={}, input_type=dict]
    For further information visit https://errors.pydantic.dev/2.6/v/missing`},
	{name: "standard output inside a traceback", want: Clue{Kind: Failure}, frame: "run (/app/main.py:3)", log: `
Traceback (most recent call last):
Ready
  File "/app/main.py", line 3, in run
loaded 3 rules
    raise Unbalanced("connection refused" if x else "ledger is off by 3")
=> shop.Unbalanced: ledger is off by 3`},
	{name: "gunicorn's worker", want: Clue{Kind: LibraryMissing, Name: "shop"}, log: `
[2026-01-02 10:00:00 +0000] [7] [ERROR] Exception in worker process
Traceback (most recent call last):
  File "/usr/lib/python3/site-packages/gunicorn/util.py", line 1, in import_app
=> ModuleNotFoundError: No module named 'shop'
[2026-01-02 10:00:00 +0000] [7] [INFO] Worker exiting (pid: 7)
[2026-01-02 10:00:00 +0000] [1] [ERROR] Worker (pid:7) exited with code 3
[2026-01-02 10:00:00 +0000] [1] [ERROR] Shutting down: Master
[2026-01-02 10:00:00 +0000] [1] [ERROR] Reason: Worker failed to boot.`},
	{name: "a signal during retries", log: `
WARN attempt 1: db:5432: connection refused
got signal 15
exiting`},
	{name: "an aside above a lost connection", want: Clue{Kind: Failure}, log: `
WARN telemetry off: lookup otel: no such host
=> FATAL could not connect to the ledger`},
	{name: "a failed command and the script's complaint", want: Clue{Kind: ConnectFailed, Detail: Refused, Host: "db", IP: "10.0.0.5", Port: 5432}, log: `
=> nc: can't connect to remote host (10.0.0.5): Connection refused
cannot reach db:5432, giving up`},
	{name: "a script's own retries", want: Clue{Kind: ConnectFailed, Host: "db", Port: 5432}, log: `
waiting for db:5432 (1/2)
waiting for db:5432 (2/2)
=> ERROR: timed out waiting for db:5432`},
	{name: "a program that ends in good order", log: `
INFO job done
INFO exiting with exit code 0`},
	{name: "a probe kills it mid-error", want: Clue{Kind: ConnectFailed, Detail: Refused, Host: "db", Port: 5432}, survived: true, log: `
=> ERROR db:5432: connection refused, retrying in 5s`},
	{name: "a logged traceback and a later death", want: Clue{Kind: SettingMissing, Name: "QUEUE_URL"}, log: `
WARNING cache is off
Traceback (most recent call last):
  File "/usr/lib/python3/socket.py", line 1, in connect
ConnectionRefusedError: [Errno 111] Connection refused
=> QUEUE_URL is not set`},
	{name: "a warning with a traceback, outlived", log: `
10:00:00 WARNING cache is off
Traceback (most recent call last):
  File "/usr/lib/python3/socket.py", line 1, in connect
ConnectionRefusedError: [Errno 111] Connection refused
10:00:00 INFO listening on :8080`},
	{name: "the DNS server is not the address", want: Clue{Kind: NameNotResolved, Detail: NoAnswer}, log: `
nslookup: write to '10.96.0.10': Connection refused
=> ;; connection timed out; no servers could be reached`},
	{name: "a wait loop", want: Clue{Kind: NameNotResolved, Host: "db"}, log: `
nc: bad address 'db'
waiting for db
=> nc: bad address 'db'
waiting for db
timed out waiting for db`},
}

func unmark(log string) (lines []string, marked int) {
	lines, marked = strings.Split(log, "\n"), -1
	for i, l := range lines {
		if rest, ok := strings.CutPrefix(l, "=> "); ok {
			lines[i], marked = rest, i
		}
	}
	return lines, marked
}

func TestWhichLineDecides(t *testing.T) {
	for _, c := range multilineCases {
		t.Run(c.name, func(t *testing.T) {
			lines, marked := unmark(c.log)
			got := Read(lines)
			if marked < 0 {
				if got.Decisive != nil {
					t.Fatalf("%q is decisive", got.Decisive.Text)
				}
				return
			}
			if diff := cmp.Diff(&c.want, got.Decisive, meaningOnly); diff != "" {
				t.Fatalf("(-want +got):\n%s", diff)
			}
			if d := got.Decisive; d.Index != marked || d.Fatal == c.survived || got.Frame != c.frame {
				t.Errorf("got line %d, fatal %t, frame %q; want %d, %t, %q", d.Index, d.Fatal, got.Frame, marked, !c.survived, c.frame)
			}
		})
	}
}
