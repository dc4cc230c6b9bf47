package logread

import "strings"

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
