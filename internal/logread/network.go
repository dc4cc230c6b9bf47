package logread

import (
	"strings"
)

func remoteClue(kind Kind, detail Detail, m message) Clue {
	c := Clue{Kind: kind, Detail: detail}
	c.addAddress(findAddress(m))
	return c
}

func connectFailed(m message) Clue {
	switch {
	case m.has("connection refused", "econnrefused", "connectionrefused", "actively refused", "errno 111]", "os error 111)",
		"socketexception (111)", "connect call failed", "verbindungsaufbau abgelehnt", "connexion refusée", "conexión rehusada", "拒绝连接"),
		m.has("connect") && m.has(" refused", "(111)", "error 111 "):
		return remoteClue(ConnectFailed, Refused, m)
	case m.has("no route to host", "unreachable") && m.has("no route", "network is", "host is", "network unr", "host unr"),
		m.has("ehostunreach", "enetunreach", "noroutetohost", "errno 113]", "errno 101]"):
		return remoteClue(ConnectFailed, NoRoute, m)
	case isConnectTimeout(m):
		return remoteClue(ConnectFailed, Timeout, m)
	}
	// With no errno, only an address and the lack of any other reason make it this kind.
	_, rest, ok := m.cut("failed to connect", "could not connect", "couldn't connect", "cannot connect", "can't connect", "unable to connect",
		"cannot reach", "could not reach", "can't reach", "unable to reach")
	if _, reason, more := rest.cut(": "); ok && more && !reason.has("connect to server") {
		return Clue{}
	}
	if ok || m.has("unreachable", "not reachable", "timed out waiting for", "timeout waiting for") {
		if c := remoteClue(ConnectFailed, "", m); c.Port != 0 {
			return c
		}
	}
	return Clue{}
}

// isConnectTimeout leaves out a read or a query that timed out: that connection was made.
func isConnectTimeout(m message) bool {
	if !m.has("timeout", "timed out", "timedout", "errno 110]", "deadline exceeded", "(110)") ||
		m.has("read tcp", "write tcp", "read timed out", "read timeout", "readtimeout", "read etimedout", "while reading", "handshake", "connection pool", "idle") {
		return false
	}
	// A program also prints its time-outs as settings.
	if _, rest, ok := m.cut("timeout"); ok && !m.has("error", "fail", "exception", "dial ") && (rest.starts(":", "=", " set", " is", " of")) {
		return false
	}
	return m.has("dial tcp", "connect timed out", "connection timed out", "connect timeout", "connecttimeout", "etimedout", "errno 110]",
		"connect: ", "connection timeout", "timeout connecting", "timed out connecting", "waiting for connection", "download timed out") ||
		m.has("connect to", "connecting to", "connection to") || m.starts("nc: ")
}

func nameNotResolved(m message) Clue {
	var detail Detail
	goLookup := m.has("lookup ") && m.has(":53: ", ":53 ", "dial ", "no such host")
	switch {
	case m.has("temporary failure in name resolution", "eai_again", "server misbehaving", "servfail", "no servers could be reached", "gaierror: [errno -3]", "[errno -3] "),
		goLookup && m.has("timeout", "refused", "unreachable", "no route", "not permitted"),
		m.has("getaddr", "lookup", "unknownhost") && m.has("try again"), m.has("resolving timed out"):
		detail = NoAnswer
	case m.names("ENOTFOUND"), m.has("no such host", "eai_noname", "nxdomain", "name or service not known", "name does not resolve", "nodename nor servname",
		"no address associated", "[errno -2] ", "[errno -5] "):
		detail = NoSuchName
	case m.has("unknownhost", "unknown host", "bad address '", "host not found", "resolve host", "translate host name", "gaierror", "getaddrinfo",
		"failed to lookup address", "unknown mysql server host", "unknown server host", "unresolvedaddress", "nameresolution", "no resolvable", "can't resolve '", "dns error"):
	default:
		return Clue{}
	}
	c := Clue{Kind: NameNotResolved, Detail: detail}
	name := m.after("lookup ", "enotfound ", "eai_again ", "unknownhostexception: ", "bad address ", "in upstream ", "in resolver ",
		"resolve host address ", "resolve hostname ", "resolve host", "host name ", "server host ", "getaddrinfo for ", "can't find ", "resolve ", "unknown host")
	a := parseHostPort(name)
	if a.host == "" && !notNames.Has(name) {
		a = parseHost(name)
	}
	// What follows the name in Go's message is the DNS server.
	if before, _, ok := m.cut("lookup "); ok && goLookup {
		m = before
	}
	other := findAddress(m)
	if other.ip != "" && other.host == "" {
		other = address{}
	}
	c.addAddress(address{host: a.host, port: a.port}.merge(address{host: other.host, port: other.port}))
	return c
}

var notNames = words(`address failed failure for of error host name the timed to`)

func addressInUse(m message) Clue {
	if !m.has("address already in use", "address in use", "eaddrinuse", "addrinuse", "addressinuse", "errno 98]", "os error 98)", "(98: ", "only one usage of each socket") &&
		(!m.has("port ") || !m.has("already in use", "is in use", "already allocated")) {
		return Clue{}
	}
	return Clue{Kind: AddressInUse, Port: findAddress(m).port}
}

func tlsFailure(m message) Clue {
	if !m.has("cert", "x509", "pkix", "subject alternative", "unable_to_verify", "unknownissuer") {
		return Clue{}
	}
	var detail Detail
	switch {
	case m.has("has expired", "certificate expired", "certificate is expired", "cert_has_expired", "certificateexpired", "not yet valid", "nottimevalid", "validity check failed"):
		detail = Expired
	case m.has("is valid for", "not valid for", "ip sans", "hostname mismatch", "address mismatch", "altname", "subject alternative", "alternative certificate subject",
		"namemismatch", "notvalidforname", "no name matching", "does not match host", "legacy common name"):
		detail = WrongName
	case m.has("unknown authority", "self signed certificate", "self-signed certificate", "self_signed_cert", "local issuer", "path building failed", "valid certification path",
		"unable to verify the first", "unable_to_verify", "unknownissuer", "untrustedroot", "partialchain", "not trusted") && !m.has("generat", "creat", "using "):
		detail = Untrusted
	case m.has("certificate verify failed", "certificate_verify_failed", "failed to verify certificate", "certificate verification failed", "remote certificate is invalid", "tls: bad certificate"):
	default:
		return Clue{}
	}
	c := remoteClue(TLSFailure, detail, m)
	if c.Host == "" && detail == WrongName {
		c.Host = parseHost(m.after(", not ", "not valid for ", "name matching ", "host: ")).host
	}
	return c
}

func credentialsRejected(m message) Clue {
	if !m.has("authentication fail", "access denied for user", "wrongpass", "noauth ", "invalid password", "invalid username", "login failed for",
		"invalid credentials", "bad credentials", "access_refused", "access-refused", "28p01", "ora-01017", "authorization violation", "401 unauthorized",
		"(401) unauthorized", "401 client error", "invalidaccesskeyid", "signaturedoesnotmatch", "invalid_client", "authenticationfailed", "bad auth ",
		"incorrect password", "wrong password", "password rejected", "credentials rejected", "failed to authenticate user", "returned error: 401", "http error 401",
		"passwort-authentifizierung") || m.has("' to database '") {
		return Clue{}
	}
	c := remoteClue(CredentialsRejected, "", m)
	if user := m.after("for user ", "user=", "für benutzer "); madeOf(user, "._-@\\") {
		c.User = user
	}
	// MySQL's 'user'@'host' names the client.
	if before, _, ok := m.cut("'@'"); ok {
		a := findAddress(before)
		c.Host, c.IP, c.Port = a.host, a.ip, a.port
	}
	return c
}

func apiForbidden(m message) Clue {
	_, rest, ok := m.cut("forbidden: user ")
	if !ok {
		return Clue{}
	}
	// Clients that print the response body escape its quotes once or twice more.
	rest = newMessage(strings.ReplaceAll(rest.text, `\`, ""))
	_, action, ok := rest.cut(" cannot ")
	if !ok {
		return Clue{}
	}
	c := Clue{Kind: APIForbidden, User: firstItem(rest.text), Verb: firstItem(action.text), Name: action.after(" resource ", " path ")}
	c.Namespace = action.after("in the namespace ")
	if !action.has(`api group ""`) {
		c.Group = action.after("in api group ")
	}
	return c
}
