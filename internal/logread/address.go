package logread

import (
	"cmp"
	"net/netip"
	"strings"
)

type address struct {
	host, ip string
	port     int
}

func (c *Clue) address() address { return address{c.Host, c.IP, c.Port} }

func (a address) complete() bool { return a.host != "" && a.port != 0 }

// clashes reports whether both name a host, or both a port, and they disagree.
func (a address) clashes(b address) bool {
	return a.port != 0 && b.port != 0 && a.port != b.port || a.host != "" && b.host != "" && a.host != b.host
}

// differs also compares IP addresses, of which one name may have several.
func (a address) differs(b address) bool {
	return a.clashes(b) || a.ip != "" && b != address{} && a.ip != b.ip && (b.ip != "" || a.host == "")
}

// merge fills the blanks of a from b, unless b is plainly another address.
func (a address) merge(b address) address {
	if a.clashes(b) {
		return a
	}
	return address{cmp.Or(a.host, b.host), cmp.Or(a.ip, b.ip), cmp.Or(a.port, b.port)}
}

func (c *Clue) addAddress(b address) {
	a := c.address().merge(b)
	if c.Kind == NameNotResolved && a.ip != "" {
		// A name that did not resolve has no IP address, so this one is the DNS server's.
		return
	}
	c.Host, c.IP, c.Port = a.host, a.ip, a.port
}

// findAddress gives the address that a message is about.
func findAddress(m message) address {
	var found, url address
	previous, beforeThat := "", ""
	for i := 0; i < len(m.text); i++ {
		start := i
		for i < len(m.text) && isAddressByte(m.text[i]) {
			i++
		}
		token := strings.TrimRight(m.text[start:i], ".:")
		if token == "" {
			continue
		}
		marked := start > 0 && strings.IndexByte(`"'=`, m.text[start-1]) >= 0
		switch {
		case strings.HasPrefix(m.text[i:], ">"):
			// The local end of "read tcp A->B".
		case strings.Contains(token, "://"):
			if url == (address{}) && previous != "see" && previous != "visit" {
				url = parseURL(token)
			}
		case previous == "port" || previous == "ports" || previous == "s" && beforeThat == "port":
			found = found.merge(address{port: portNumber(token)})
		case previous == "client" || previous == "from":
		case marked && hostKeys.Has(previous) && !strings.ContainsAny(token, ":/"):
			found = found.merge(parseHost(token))
		default:
			a := parseHostPort(token)
			if a == (address{}) && (strings.HasPrefix(m.text[i:], " port ") && hostKeys.Has(previous) || previous == "nc" && strings.HasPrefix(m.text[i:], " (")) {
				a = parseHost(token)
			}
			if start >= 3 && m.text[start-3:start] == "', " && found.host+found.ip != "" {
				a.port = portNumber(token) // Python's ('host', port)
			}
			found = found.merge(a)
		}
		previous, beforeThat = m.lower[start:start+len(token)], previous
	}
	return found.merge(url)
}

func isAddressByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '.' || c == ':' || c == '-' || c == '_' || c == '/' || c == '@' || c == '[' || c == ']' || c == '*' || c == '%'
}

var hostKeys = words(`host hostname address addr at on to server name`)

func portNumber(s string) int {
	if n := number(s); n <= 65535 {
		return n
	}
	return 0
}

var defaultPorts = map[string]int{"http": 80, "https": 443}

func parseURL(token string) address {
	scheme, rest, _ := strings.Cut(token, "://")
	rest, _, _ = strings.Cut(rest[strings.LastIndexByte(rest, '@')+1:], "/")
	if a := parseHostPort(rest); a.port != 0 {
		return a
	}
	a := parseHost(rest)
	if a != (address{}) {
		a.port = defaultPorts[scheme]
	}
	return a
}

// These precede a colon and a number without being hosts.
var notHosts = words(`go py js mjs cjs ts rb rs java kt cs php c cc cpp h sh conf yaml yml json toml ini xml properties erl ex lua
	line code errno error status attempt retry pid port exit`)

// parseHostPort reads "db:5432", ":80", "[::1]:80", "10.0.0.1" and Java's "db/10.0.0.1:5432".
func parseHostPort(token string) address {
	colon := strings.LastIndexByte(token, ':')
	if colon < 0 {
		if strings.Count(token, ".") == 3 {
			return address{ip: parseHost(token).ip}
		}
		return address{}
	}
	host, port := token[:colon], portNumber(strings.TrimRight(token[colon+1:], "]/"))
	if port == 0 {
		return address{}
	}
	if host == "" || host == "*" {
		return address{port: port}
	}
	name, ip, both := strings.Cut(host, "/")
	a := parseHost(name)
	if both {
		if a.ip = parseHost(ip).ip; a.ip == "" {
			return address{}
		}
	}
	if a == (address{}) || a.ip == "" && notHosts.Has(host[strings.LastIndexByte(host, '.')+1:]) {
		return address{}
	}
	a.port = port
	return a
}

func parseHost(s string) address {
	s = strings.TrimSuffix(strings.Trim(s, "[]"), ".")
	if s == "" {
		return address{}
	}
	if isDigit(s[0]) || strings.Contains(s, ":") {
		if ip, err := netip.ParseAddr(s); err == nil {
			return address{ip: ip.Unmap().String()}
		}
	}
	// Capitals mark a class or logger name far more often than a host.
	if !madeOf(s, ".-_") || s != strings.ToLower(s) || strings.Trim(s, "0123456789.-_t") == "" {
		return address{}
	}
	return address{host: s}
}
