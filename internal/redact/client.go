package redact

import "strings"

// client is a program that takes a password in a way that does not say so. Flags
// with telling names, such as --password, need no entry here.
type client struct {
	// password are the flags whose value is the password.
	password []string
	// login maps the flags whose value is a name and a password to what may separate them.
	login map[string]string
	// switches are the letters that may be bundled before a flag, as in curl -sfu.
	switches string
	// attached is set when the password must touch its flag, as in mysql -pSECRET.
	attached bool
	// after maps a subcommand to the places after it that may hold a password.
	// The last of them that is filled does.
	after map[string][]int
	// logon is set when an argument may be Oracle's user/password@service.
	logon bool
	// wraps is set when the first argument that is no flag starts another command.
	wraps bool
}

func takes(flags string) *client { return &client{password: strings.Fields(flags)} }

func logsIn(flags, separators string) *client {
	c := &client{login: map[string]string{}}
	for flag := range strings.FieldsSeq(flags) {
		c.login[flag] = separators
	}
	return c
}

var (
	mysql = &client{password: []string{"-p"}, attached: true}

	clients = byName(map[string]*client{
		"mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop mongofiles": takes("-p"),
		"cqlsh ycqlsh cypher-shell couchbase-cli cbq cbstats cbbackupmgr hdbsql beeline":             takes("-p"),
		"rabbitmqadmin gsec gbak ttisql login":                                                       takes("-p"),
		"sqlcmd osql bcp tsql bsqldb isql ipmitool mosquitto_pub mosquitto_sub mosquitto_rr":         takes("-P"),

		"mycli obclient taos":      mysql,
		"mysqladmin mariadb-admin": {password: mysql.password, attached: true, after: map[string][]int{"password": {1}}},

		"gsql gs_dump gs_dumpall gs_restore": takes("-W"),
		"asinfo asadm aql":                   takes("-P"),
		"vsql":                               takes("-w"),
		"influx":                             takes("-t"),
		"snmpget snmpwalk snmpgetnext":       takes("-c -A -X"),
		"sshpass":                            {password: []string{"-p"}, wraps: true},

		"ldapsearch ldapwhoami ldapadd ldapmodify ldapdelete ldapcompare ldapmodrdn ldapexop dsconf dsconfig": {
			password: []string{"-w"}, switches: "xLZQvn",
		},
		"ldappasswd": {password: []string{"-w", "-s", "-a"}, switches: "xZQvn"},
		"redis-cli redis-benchmark valkey-cli valkey-benchmark keydb-cli": {
			password: []string{"-a"}, after: map[string][]int{"auth": {1, 2}, "requirepass": {1}, "masterauth": {1}},
		},
		"rabbitmqctl":               {after: map[string][]int{"add_user": {2}, "change_password": {2}, "authenticate_user": {2}}},
		"vault bao":                 {after: map[string][]int{"login": {1}, "unseal": {1}}},
		"neo4j-admin":               {after: map[string][]int{"set-initial-password": {1}}},
		"mc mcli":                   {after: map[string][]int{"alias": {5}, "host": {5}}},
		"db2":                       {after: map[string][]int{"using": {1}}},
		"htpasswd mosquitto_passwd": {after: map[string][]int{"-b": {2, 3}, "-nb": {2}, "-bc": {3}, "-cb": {3}}},

		"curl": {
			password: []string{"--oauth2-bearer", "--tlspassword"},
			login: map[string]string{
				"-u": ":", "-U": ":", "--user": ":", "--proxy-user": ":", "-E": ":", "--cert": ":", "-b": "=",
			},
			switches: "sSfkLviIgGNq46",
		},
		"etcdctl":             logsIn("-u --user --username", ":"),
		"http https xh":       logsIn("-a", ":"),
		"ab":                  logsIn("-A -P", ":"),
		"smbclient rpcclient": logsIn("-U --user", "%"),
		"lftp":                logsIn("-u", ",:"),

		"sqlplus sqlcl rman expdp impdp sqlldr dgmgrl disql": {logon: true},

		// In these, a -p beside a -u is a port, a process or a priority.
		"psql pg_isready pg_dump pg_dumpall pg_restore pg_basebackup pg_ctl createdb ysqlsh memcached journalctl systemd-run": {},
		"ps top lsof strace renice nsenter setpriv rsync cp mkdir install nc ncat netstat ss nmap date mktemp docker podman":  {},
	})
)

func byName(groups map[string]*client) map[string]*client {
	out := map[string]*client{}
	for names, c := range groups {
		for name := range strings.FieldsSeq(names) {
			out[name] = c
		}
	}
	return out
}

func baseName(program string) string {
	return strings.TrimSuffix(program[strings.LastIndexAny(program, `/\`)+1:], ".exe")
}

// clientNamed returns nil for a program that is not known.
func clientNamed(program string) *client {
	name := baseName(program)
	if c := clients[name]; c != nil {
		return c
	}
	if isWord(name) && (strings.HasPrefix(name, "mysql") || strings.HasPrefix(name, "mariadb")) {
		return mysql
	}
	return nil
}
