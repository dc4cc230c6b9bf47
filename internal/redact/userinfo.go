package redact

import "strings"

// WithoutUserinfo drops a URL's user and password, and its query, which no request
// carries. The address need not parse, or have a scheme.
func WithoutUserinfo(address string) string {
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		scheme, _, found := strings.Cut(address[:at], "://")
		if address = address[at+1:]; found {
			address = scheme + "://" + address
		}
	}
	address, _, _ = strings.Cut(address, "?")
	return address
}
