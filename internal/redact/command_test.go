package redact

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// commands are written as words between spaces.
var commands = []string{
	`mongosh --quiet -u root -p «S3cr3t» --eval db.stats()`,
	`/usr/bin/mongosh -p«S3cr3t» --port 27017`,
	`mongo --eval db.adminCommand({ping:1}) -u root -p «S3cr3t»`,
	`cqlsh $(POD_IP) 9042 -p «S3cr3t»`,
	`curl -u «a1b2c3d4e5f6a7b8c9»: localhost`,
	`redis-cli -u redis://«s3cr3t»@localhost ping`,
	`influx -token «s3cr3t»`,
	`rabbitmq-diagnostics ping --erlang-cookie «SWQOKODSQALRPCLNMEQG»`,
	`mongo admin -p «123456»`,
	`timeout 5 mongosh --host mongo --authenticationDatabase admin -p «/Xk3pq»`,
	`/opt/mssql-tools18/bin/sqlcmd -C -S localhost -U sa -P «Str0ng!Pw» -Q SELECT`,
	`sqlcmd -Usa -P«Str0ng!Pw» -p`,
	`sqlcmd -P «-9x_Pw»`,
	`curl -f -u elastic:«ch@nge:me» http://localhost:9200/`,
	`curl -sfu elastic:«changeme» localhost`,
	`curl -uelastic:«changeme» --proxy-user p:«pw1» --user=a:«pw2» localhost`,
	`cqlsh -u cassandra -p «cassandra» -e DESCRIBE`,
	`ldapsearch -x -H ldap://localhost:389 -D cn=admin,dc=x -w «adminpw» -b dc=x`,
	`ldapwhoami -xw «adminpw»`,
	`sqlplus -s system/«0racle»@//localhost:1521/XE @/opt/check.sql`,
	`sqlplus -L system/«tiger»@XE`,
	`sqlplus sys/«tiger» as sysdba`,
	`expdp userid=scott/«tiger» dumpfile=a/b.dmp`,
	`redis-cli -h redis -p 6379 -a «pw» --no-auth-warning ping`,
	`valkey-cli --user app --pass «s3cr3t» ping`,
	`redis-cli AUTH app «s3cr3t»`,
	`redis-cli config set requirepass «s3cr3t»`,
	`mysqladmin ping -h mysql -P 3306 -uroot -p«r00t»`,
	`mysqladmin ping -u root -p «r00tPw»`,
	`mariadb-admin password «newpw»`,
	`rabbitmqctl -q authenticate_user app «s3cr3t»`,
	`rabbitmqadmin -u app -p «s3cr3t» list queues`,
	`etcdctl --user root:«s3cr3t» endpoint health`,
	`etcdctl --user=root:«secretword» endpoint health`,
	`influx ping -t «abcdef»`,
	`influx -username a -password «s3cr3t» -port 8086`,
	`clickhouse-client -u default --password «/s3cr3t» -q SELECT`,
	`clickhouse-client --password «!s3cr3t»`,
	`nodetool -u cassandra -pw «s3cr3t» -p 7199 status`,
	`sshpass -p «s3cr3t» ssh -p 2222 backup`,
	`wget -q --user a --http-password=«s3cr3t» -O /dev/null localhost`,
	`mosquitto_sub -p 1883 -u app -P «s3cr3t» -t x`,
	`smbclient -U app%«s3cr3t» //files/share`,
	`mc alias set local http://minio:9000 admin «s3cr3tkey»`,
	`vault operator unseal «a1B2c3D4=»`,
	`docker login -u ci -p «s3cr3t» registry`,
	`htpasswd -b /etc/users ana «s3cr3t»`,
	`taos -p«s3cr3t»`,
	`mycli -uroot -p«s3cr3t»`,
	`gsql -d postgres -U app -W «s3cr3t»`,
	`erl -noshell -setcookie «monster»`,
	`curl -sb session=«s3cr3t» -E client.pem:«s3cr3t» localhost`,
	`nats -s nats://«s3cr3t»@localhost:4222 rtt`,
	`redis-cli AUTH «swordfish»`,
	`mysqladmin password «swordfish» -u root`,
	`sql app/«tiger»@XE`,
	`/opt/sqlcl/bin/sql -S app/«tiger» @check.sql`,
	`sql app/«S3cr3t»`,
	`sqlcl app/«tiger»`,
	`exp file=a.dmp userid=app/«tiger»`,
	`imp system/«tiger»`,
	`rman target app/«tiger»`,
	// Programs that have no entry.
	`dbping -h127.0.0.1 -P2881 -uroot -p«s3cr3t»`,
	`dbping -p«swordfish» -upostgres`,
	`dbping -u app -p«/Xk3pq=»`,
	`$SQLCMD -S sql -Usa -P«Str0ng!Pw»`,
	`dbtool sql -u root -p «s3cr3t»`,
	`/app/healthcheck -u monitor -p «s3cr3t» --port 80`,
	`dbping -P «s3cr3t» -p 5000 --username=monitor`,
	`probe --user monitor:«s3cr3t»`,

	`server -user app -port 80 -pprof -pidFile a -peer-urls b -plan=c`,
	`server -url db -p fast -update -pedantic`,
	`cc -UNDEBUG -pthread -pipe a.c`,
	`find . -user app -prune -print0`,
	`dbping -uroot -p$PASSWORD -P3306`,
	`curl -b cookies.txt -E client.pem localhost`,
	`sql migrations/0001_init`,
	`mkdir -p /data`,
	`app --secret shop-tls --auth basic`,
	`mkdir -p data/db`,
	`psql -h mongo -U app -p 5432 -P pager=off -w`,
	`pg_isready -U postgres -p $(PORT)`,
	`sudo -u mongo mkdir -p cache`,
	`sudo -u app tar -p archive`,
	`docker run --name mongo -u 1000:1000 -p 27017:27017 mongo`,
	`server -u app -p 8080 -P /var/run/app.pid`,
	`runas --user www-data:www-data`,
	`journalctl -b 0 -u kubelet -p err`,
	`rabbitmqctl list_queues -p orders`,
	`mysql -u root -p shop`,
	`mysql -u root -p -h127.0.0.1`,
	`mongosh -u root -p $MONGO_PASSWORD`,
	`mongosh -u root -p --quiet`,
	`curl -u $(USER):$(PASSWORD) -p localhost`,
	`curl -u ${USER:-admin} --key /certs/client.key localhost`,
	`ldapsearch -W -y /run/secrets/pw -p 389`,
	`sqlplus -s / as sysdba @scripts/check.sql`,
	`vault login -method=userpass username=ana`,
	`sshpass -f /etc/pw ssh -p 22 host`,
}

// forms are the ways in which programs and the kubelet echo a command.
var forms = map[string]func(words []string) string{
	"shell": func(w []string) string { return strings.Join(w, " ") },
	"script": func(w []string) string {
		return "set -e\ncd /tmp && " + strings.Join(w, " \\\n  ") + " || exit 1\nmkdir -p x"
	},
	"quoted": func(w []string) string { return "+ " + w[0] + " '" + strings.Join(w[1:], "' '") + "'; mkdir -p x" },
	"event": func(w []string) string {
		return fmt.Sprintf("command timed out: %q timed out after \"1s\"", strings.Join(w, " "))
	},
	"hook":   func(w []string) string { return fmt.Sprintf("Exec lifecycle hook (%v) for Container \"db\" failed", w) },
	"Go":     func(w []string) string { return fmt.Sprintf("cmd=%q %#v", w, w) },
	"JSON":   func(w []string) string { return asJSON(w) },
	"nested": func(w []string) string { return asJSON(map[string]string{"msg": "ran " + asJSON(w)}) },
	"sh -c": func(w []string) string {
		return asJSON([]string{"sh", "-c", "set -u\n" + strings.Join(w, " ") + "\nexit"})
	},
	"Python": func(w []string) string { return "Command '['" + strings.Join(w, "', '") + "']' returned 1" },
	"YAML":   func(w []string) string { return "command:\n  - " + strings.Join(w, "\n  - ") + "\nperiod: 5" },
}

func asJSON(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func TestCommandsAsLists(t *testing.T) {
	check(t, func(s string) string { return strings.Join(Args(strings.Fields(s)), " ") }, commands...)
	check(t, func(s string) string { return strings.Join(Args(strings.Split(s, "|")), "|") },
		"mongosh|-p|«two words»|--eval|db.auth('root', '«s3cr3t»')",
		"sqlplus|-S|sys/«tiger»@db as sysdba",
		"-u|root|-p|«s3cr3t»",
		"sh|-c|mongosh|-p|«s3cr3t»|&&|tar|-p|x",
	)
}

func TestCommandsInText(t *testing.T) {
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			for _, marked := range commands {
				check(t, Text, form(strings.Fields(marked)))
			}
		})
	}
	check(t, Text,
		`mongosh -p "«two words»" --eval 'a; b' && sqlcmd -P'«x y»'`,
		`mongosh --eval "a | b; c" -p «s3cr3t»; mkdir -p cache`,
		`"sh -c \"curl -u 'a:«b c»' x\""`,
		`curl --user="a:«b c»" -u a:'«d e»' "$URL"`,
		`command "mongo --eval db.adminCommand('ping') -p «s3cr3t»" timed out`,
		`hook ([sqlcmd -Q SELECT 1; -P «s3cr3t»]) failed`,
		`redis-cli -h $(hostname -i) -a «s3cr3t» ping`,
		`"$BIN/mongosh" -p «s3cr3t»`,
		`[java, --password, «s3cr3t», --port, 80] wants --token, --user or both`,
		`[mongosh, -p, «s3cr3t», --quiet]`,
		`echo 'select 1' | sqlplus -s scott/"«ti@ger»"@db`,
		"sqlplus /nolog <<E\nconnect sys/«tiger» as sysdba\nE",
		`printf 'AUTH «s3cr3t»\r\nPING\r\n' | nc localhost 6379`,
		`echo «s3cr3t» | helm registry login -u a --password-stdin r`,
		`mongosh -p "$(cat /run/secrets/pw)" -u "$USER"`,
		`sqlcmd -P requires an argument`,
		`sh: mongosh: command not found`,
	)
}

func TestSentencesAboutCommands(t *testing.T) {
	for _, line := range []string{
		`redis-cli AUTH failed: WRONGPASS invalid username-password pair`,
		`redis-cli auth error`,
		`redis-cli AUTH command rejected by the server`,
		`mysql password expired`,
		`mysql password rotation`,
		`vault login failed: permission denied`,
		`vault login succeeded`,
		`vault login takes too long`,
		`vault unseal progress 1/3`,
		`vault unseal error: connection refused`,
		`rabbitmqctl authenticate_user failed: timeout`,
		`rabbitmqctl add_user guest exited with 70`,
		`db2 using TCPIP failed`,
		`mc alias set failed because the server is unreachable`,
		`ldapsearch -w failed: 49`,
		`sqlplus scripts/init.sql failed`,
		`sqlplus cannot open scripts/init`,
		`bad sql in migrations/0001 and exp golang/x@v0.1.0`,

		`redis-cli AUTH «s3cr3t» failed: WRONGPASS`,
		`redis-cli AUTH «s3cr3t» gives no answer`,
		`rabbitmqctl authenticate_user app «sWordFish» failed: timeout`,
		`vault login «swordfish» # once`,
		`sqlplus app/«tiger» failed`,
	} {
		check(t, Text, line, "Error: "+line, asJSON(map[string]string{"msg": line}))
	}
	check(t, func(s string) string { return strings.Join(Args(strings.Fields(s)), " ") },
		`redis-cli config set requirepass «unguarded» maxmemory 1gb`, `echo vault login failed`)
}

func TestLogins(t *testing.T) {
	check(t, Text,
		`jdbc:oracle:thin:scott/«tiger»@//db:1521/XE`,
		`url=jdbc:oracle:thin:scott/«ti@ger/1»@db:1521:XE failed`,
		`jdbc:oracle:oci:scott/«"a b"»@(DESCRIPTION=(ADDRESS=(HOST=db)))`,
		`DSN=scott/«tiger»@db:1521/XE`,
		`app:«hunter2»@db`,
		`cannot reach "user:«p@ss/w0rd»@db.shop.svc:5432/orders": refused`,
		`proxy=ana@corp:«/s3cr3t»@10.0.0.1:3128`,
		`postgres://app:«/s3cr3t»@db/orders amqp://app:«12/ab»@mq https://app:«1a/b»@api`,
		`system:«oracle»@db:1521 system:«oracle»@db node:«hunter2»@db node:«swordfish»@db:5432 mail:«s3cr3t»@smtp`,
		`root:«s3cr3t»@/shop?parseTime=true root:«s3cr3t»@/`,
		`1001:«s3cr3t»@db 3scale:«s3cr3t»@db`,
		`CORP\bob:«s3cr3t»@db "CORP\\nancy:«s3cr3t»@db"`,
		`nats://«s3cr3t»@a:4222,nats://«/s3@cr3t»@b:4222`,
		`ORACLE=system/«tiger»@XE`,
		`ERROR:root:app:«s3cr3t»@db refused`,

		`ERROR:root:admin@example.com not found`,
		`WARN:kafka:broker@kafka-0:9092 unreachable`,
		`"Traceback\nERROR:root:admin@example.com not found"`,
		`system:node:ana@example.com from:Ana.Lee2@example.com systemd:getty@tty1.service`,
		`12:30:01@db 10.0.0.1:5432@primary import:Button@/components/ui system/lib@v1.2.0`,

		`jdbc:oracle:thin:@db:1521:XE jdbc:oracle:thin:@//db:1521/XE jdbc:oracle:thin:/@wallet`,
		`nginx:1.27@sha256:0b0b library/nginx@sha256:12/a docker-pullable://nginx:1.27@sha256:0b0b`,
		`http://api:8080/users/@me and ssh://git@forge:22/a.git and git@forge:a/b@v1.2.3`,
		`User "sso:ana@example.com" cannot list; mailto:ops@example.com; serviceAccount:a@b.iam.example.com`,
		`INFO [main:QuorumPeerConfig@133] npm:left-pad@1.3.0 Bean:Pool@1a2b3c4d node:rabbit@mq-0`,
		`app:$(PASSWORD)@db:5432`,
	)
}

func TestNamesAndPaths(t *testing.T) {
	for _, setting := range []string{
		"MASTERKEY=«abc»", "encryptionkey=«abc»", "APP_SIGNINGKEY=«abc»", "ROOTPASS=«abc»", "DBPWD=«abc»", "bindpw=«abc»",
		"DB_PASSWORD=«/Xk3pq9»", "DB_PASSWORD=«/correct/horse»", "API_TOKEN=«/a1B2/c3»", "MASTERKEY=«/abcdef»", "Pwd=«/abc»",
		"DB_PASSWORD=/run/secrets/db", "DB_PASSWORD=/db/password.txt", "TLS_KEY=/pki2/tls.key", "SIGNING_KEY=/signing/v2",
		"MYSQL_PASSWORD_ROOT=«/Xk3pq9»", "DB_PASSWORD_1=«/Xk3pq9»", "DB_PASSWORD_12=«abc»", "API_KEY_PROD=«/Xk3pq9»",
		"PASSWORD_DB=«/xk3/pq9»", "DB_PSW=«abc»", "DB_PSWD=«abc»", "MYSQL_PASSWORD_ROOT=/run/secrets/root", "PASSWORD_MIN=12",
		"DB_PASSWORD_FILE=/Xk3", "PASSWORD_PATH=/Db/pw", "PASSWORD_DIR=/pw", "DB_PASSWORD_FILE_1=/pw", "TOKEN_REFRESH=/oauth2/token",
		"PWD=/build", "OLDPWD=x", "VALKEY=cache", "PARTITIONKEY=tenant", "PROXY_BYPASS=db", "PASSWORD_RESET_PAGE=/reset",
	} {
		name, value, _ := strings.Cut(setting, "=")
		check(t, func(value string) string { return Value(name, value) }, value)
		check(t, Text, setting)
		check(t, Config, name+": "+value)
	}
	check(t, Text, `violates unique constraint orders_pkey: 4711aa`, `dial valkey:6379`, `open masterkey: no such file`)
}

func TestLiteralsLearnEveryPasswordOfAScript(t *testing.T) {
	var known Literals
	script := `mongosh -p first-Pw1 && curl -u a:second-Pw2 localhost`
	known.Learn(script, Text(script), func() string { return "" })
	check(t, known.Mask, `refused «first-Pw1», then «second-Pw2»`)
}

func FuzzMasking(f *testing.F) {
	for _, marked := range commands {
		input, _ := sample(marked)
		for _, form := range forms {
			f.Add(form(strings.Fields(input)))
		}
	}
	f.Add(`jdbc:oracle:thin:a/b@c a:b@c x://a:/b@c`)
	f.Add(`ERROR:root:a:b@/c C\nd:e@f vault login "" failed: sqlplus a b/c A_PW_1=/b`)
	f.Fuzz(func(t *testing.T, input string) {
		once := Text(input)
		if twice := Text(once); twice != once || strings.Count(once, "\n") != strings.Count(input, "\n") {
			t.Errorf("Text(%q) = %q, and then %q", input, once, twice)
		}
		new(Literals).Learn(input, once, func() string { return "" })
		args := Args(strings.Split(input, " "))
		if again := Args(args); !slices.Equal(args, again) {
			t.Errorf("Args of %q = %q, and then %q", input, args, again)
		}
	})
}

// BenchmarkManyCommands reads a text in which every word starts a command.
func BenchmarkManyCommands(b *testing.B) {
	text := strings.Repeat("mongosh -u ' curl -x a:b ", 2500)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Text(text)
	}
}
