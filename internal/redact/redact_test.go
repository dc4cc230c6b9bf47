package redact

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// sample splits a case in which «» surround what must be masked.
func sample(marked string) (input, want string) {
	for marked != "" {
		before, rest, found := strings.Cut(marked, "«")
		secret, after, _ := strings.Cut(rest, "»")
		input, want, marked = input+before+secret, want+before, after
		if found {
			want += Mask
		}
	}
	return input, want
}

func check(t *testing.T, mask func(string) string, cases ...string) {
	t.Helper()
	for _, marked := range cases {
		input, want := sample(marked)
		if got := mask(input); got != want {
			t.Errorf("\n  in: %s\n got: %s\nwant: %s", input, got, want)
		} else if again := mask(got); again != got {
			t.Errorf("%q is masked again, as %q", got, again)
		}
	}
}

const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made0up0Key1"

func TestTextMasksCredentials(t *testing.T) {
	check(t, Text,
		`dial postgres://shop:«hunter2»@db:5432/orders failed`,
		`redis://:«p@ss:w0rd»@cache:6379`,
		`amqp://app:«ab/cd+ef»@mq:5672/`,
		`https://x-access-token:«abc123def»@git.example.com/a.git`,
		`https://«0123456789abcdef0123456789abcdef»@sentry.example.com/4`,
		`shop:«hunter2»@tcp(db:3306)/orders`,
		`GET /v1?user=a&access_token=«abc123»&page=2`,
		`host=db password=«hunter2» sslmode=disable`,
		`Server=db;User Id=sa;Password=«p&ss;1»;Encrypt=true`,
		`PGPASSWORD='«two words»' psql`,
		`{"user":"a","password":"«a\"b c»","port":5432}`,
		`{"msg":"{\"apiKey\":\"«abc»\",\"n\":1}"}`,
		`{'password': '«hunter2»', 'host': 'db'}`,
		`{:password=>"«hunter2»"}`,
		`{User:shop Password:«hunter2» Host:db}`,
		`  password: «swordfish»`,
		`connecting with password: «hunter2» to db`,
		`AWS_SECRET_ACCESS_KEY=«wJalr/K7MDENG+bPxRfi»`,
		`app --db-password «hunter2» --token=«abc» -Dssl.keyStorePassword=«changeit»`,
		`${DB_PASSWORD:-«hunter2»}`,
		`Authorization: Basic «c2hvcDpodW50ZXIy»`,
		`curl -H "Authorization: Bearer «abc.def-123»" -u admin:«hunter2» http://api`,
		`got «eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln» from the issuer`,
		`key «AKIA`+`IOSFODNN7EXAMPLE» and «ghp_`+strings.Repeat("a1", 18)+`» and «glpat-`+strings.Repeat("b2", 10)+`»`,
		`mysql -h db -u root -p«hunter2» shop`,
		`redis-cli -h cache -a «hunter2» ping`,
		`CREATE USER a WITH PASSWORD '«hunter2»'`,
		`<password>«hunter2»</password><user>a</user>`,
		`[{"name":"DB_PASSWORD","value":"«hunter2»"},{"name":"PORT","value":"80"}]`,
		"-----BEGIN PRIVATE KEY-----\n«"+keyLine+"»\n«Ab1=»\n-----END PRIVATE KEY-----\ndone",
		`"-----BEGIN RSA PRIVATE KEY-----\n«`+keyLine+`»\n-----END RSA PRIVATE KEY-----\n"`,
		"starting\tnow\n«"+keyLine+"»\n-----END PRIVATE KEY-----",
		"-----BEGIN PRIVATE KEY-----\n«"+keyLine+"»\npanic: IllegalArgumentException",
	)
}

func TestTextKeepsDiagnoses(t *testing.T) {
	check(t, Text,
		`sh: API_TOKEN: parameter not set or null`,
		`: ${API_TOKEN:?}; : "${DB_PASSWORD:?must be set}"; ${TOKEN:-}`,
		`FATAL: password authentication failed for user "x"`,
		`Error: couldn't find key password in Secret a/b`,
		`MountVolume.SetUp failed for volume "db-secret" : secret "shop-tls" not found`,
		`failed to get secret: "tls" not found`,
		`KeyError: 'DB_PASSWORD'`,
		"/app/lib/app.rb:470:in `secret_key_base=': Missing `secret_key_base` for 'production' environment (ArgumentError)",
		`run.sh: line 3: DB_PASSWORD: unbound variable`,
		`run.sh: line 3: DB_PASSWORD: DB_PASSWORD is required`,
		`Access denied for user 'a'@'10.0.0.1' (using password: YES)`,
		`invalid token: expired`,
		`API_KEY: NotPresent`,
		`--client-key admin.key`,
		`failed to fetch token: Post "https://auth:8443/token": dial tcp 10.0.0.1:8443: i/o timeout`,
		`failed to fetch anonymous token: 401 Unauthorized`,
		`unmount /var/lib/kubelet/pods/3f9a/volumes/kubernetes.io~secret/keys: target is busy`,
		`open /run/secrets/db_password: read-only file system`,
		`containerd://`+strings.Repeat("9f3a", 16)+` registry:5000/token@sha256:`+strings.Repeat("0b", 32),
		`http://registry:5000/app@sha256:0b0b`,
		`dial tcp vault-token:8200: connection refused`,
		`pull "auth:1.2.3" and "shop/secret:v2"`,
		`User "system:serviceaccount:external-secret:reader" cannot get resource "secrets"`,
		`"Failed to watch" secret="shop/db-creds" key=tier`,
		`    password = os.environ["DB_PASSWORD"]`,
		`if password == expected:`,
		`DB_PASSWORD= DB_HOST=db`,
		`TOKEN_TTL=30 DB_PASSWORD_FILE=/run/pw PASSWORD=$(DB_PASSWORD) PWD=/app`,
		`Error: --password is required`,
		`flag provided but not defined: -token`,
		`invalid bearer token, missing Bearer authentication`,
		`missing env var API_KEY: required`,
		`missing required key: DATABASE_URL`,
		`SyntaxError: Unexpected token: '}'`,
		`expected -----BEGIN PRIVATE KEY----- in /etc/certificates/server/key`,
		"-----BEGIN CERTIFICATE-----\n"+keyLine+"\n-----END CERTIFICATE-----",
	)
}

func TestConfig(t *testing.T) {
	check(t, Config,
		"db:\n  host: db\n  password: «correct horse battery»\n  secret: «my-shared-secret»\n  secretName: db-creds\r\n",
		"token: |\n  «line one»\n  «line two»\nport: 80\n",
		"requirepass «hunter2»\nport 6379\n",
		"location / {\n  proxy_pass http://api:80;\n  fastcgi_pass php:9000;\n}\n",
		"auth:\n  enabled: true\npassword: \"«a b»\" # ours\n",
	)
	if got, want := Config(`{"password": 1234}`), `{"password": "`+Mask+`"}`; got != want {
		t.Errorf("got %s, want JSON that still parses: %s", got, want)
	}
}

func TestValue(t *testing.T) {
	for name, marked := range map[string]string{
		"DB_PASSWORD": "«hunter2»", "PGPASSWORD": "«123456»", "stripeKey": "«abc»", "SECRET_KEY_BASE": "«abcdef»",
		"Authorization": "Bearer «abc»", "DATABASE_URL": "postgres://shop:«hunter2»@db:5432/shop",
		"BLOB": "«" + keyLine + "»", "JAVA_OPTS": "-Xmx1g -Ddb.password=«x1»",
		"API_TOKEN": "", "TOKEN_TTL": "30", "DB_PASSWORD_FILE": "pw.txt", "REDIS_PASSWORD": "$(PASSWORD)",
		"GOOGLE_APPLICATION_CREDENTIALS": "/var/run/key.json", "ALLOW_EMPTY_PASSWORD": "yes", "SECRET_NAME": "db",
		"AUTH_SERVICE": "auth:8080", "TOKEN_SERVICE": "tokens:8080", "MAX_TOKENS": "4096", "COMMIT": strings.Repeat("9f3a", 10),
	} {
		check(t, func(value string) string { return Value(name, value) }, marked)
	}
}

func TestValueThatMaskingMakesNoReference(t *testing.T) {
	check(t, func(value string) string { return Value("TOKEN", value) }, "«<redis-cli AUTH s3cr3t>»")
}

func TestArgs(t *testing.T) {
	check(t, func(s string) string { return strings.Join(Args(strings.Split(s, "|")), "|") },
		"app|--password|«two words»|--port|80|--api-key=«a b»",
		"app|--token|--verbose|--token-file|t|--no-password|db|--password|$(PASSWORD)",
		"mysqladmin|ping|-p«hunter2»",
		"redis-cli|-a|«hunter2»|ping",
		"sh|-c|PGPASSWORD=«hunter2» psql -h db",
	)
}

func TestLinesMasksAKeyAcrossLines(t *testing.T) {
	got := Lines([]string{"I -----BEGIN EC PRIVATE KEY-----", "I " + keyLine, "I -----END EC PRIVATE KEY-----", "a\nb", "token=abc"})
	want := []string{"I -----BEGIN EC PRIVATE KEY-----", "I " + Mask, "I -----END EC PRIVATE KEY-----", "a\nb", "token=" + Mask}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLiterals(t *testing.T) {
	var known Literals
	for name, value := range map[string]string{
		"A_PASSWORD": "hunter2", "B_PASSWORD": "postgres", "C_PASSWORD": "orders", "D_PASSWORD": "swordfish",
		"URL": "postgres://shop:s3cr3t!@db:5432/shop", "E_PASSWORD": "pw",
	} {
		known.Learn(value, Value(name, value), func() string { return "shop orders-0" })
	}
	check(t, known.Mask, `tried «hunter2», «s3cr3t!» and «swordfish» on swordfishes`, `user "postgres" at orders:5432, pw`)
}

func BenchmarkText(b *testing.B) {
	const line = `2026-03-02T09:14:00Z level=info msg="request served" method=GET path=/api/orders/81 status=200 took=3ms`
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		Text(line)
	}
}
