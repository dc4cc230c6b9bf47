package logread

import (
	"slices"
	"strings"
)

// Names that start so belong to a runtime or to a framework that calls the program.
var libraryNamespaces = []string{
	"java.", "javax.", "jakarta.", "jdk.", "sun.", "com.sun.", "kotlin.", "kotlinx.", "scala.", "org.springframework.",
	"org.apache.", "org.hibernate.", "org.postgresql.", "org.eclipse.", "org.flywaydb.", "org.yaml.", "com.mysql.",
	"com.mongodb.", "com.zaxxer.", "com.fasterxml.", "com.google.", "io.netty.", "io.lettuce.", "io.quarkus.",
	"io.grpc.", "reactor.", "redis.clients.", "okhttp3.", "System.", "Microsoft.", "Npgsql.", "StackExchange.", "Interop.",
}

func isLibraryFile(path string) bool {
	return message{lower: path}.has("node_modules/", "node:", "site-packages/", "dist-packages/", "/lib/python", "<frozen ",
		"/gems/", "/lib/ruby/", "<internal:", "/vendor/", "/rustc/", "/.cargo/", "<anonymous>") ||
		strings.HasPrefix(path, "internal/") || strings.HasPrefix(path, "library/")
}

func formatFrame(function, place string) string {
	if function == "" || place == "" {
		return function + place
	}
	return function + " (" + place + ")"
}

// ownFrame rewrites a Java, .NET, Node, Ruby or PHP frame as "function (file:line)".
// It gives "" for a frame in a library, and for text that is no frame.
func ownFrame(text string) string {
	function, place := splitFrame(text)
	if isLibraryFile(place) || slices.ContainsFunc(libraryNamespaces, func(prefix string) bool { return strings.HasPrefix(function, prefix) }) {
		return ""
	}
	return formatFrame(function, place)
}

func splitFrame(text string) (function, place string) {
	if place, rest, ok := strings.Cut(strings.TrimPrefix(text, "from "), ":in "); ok {
		return firstItem(rest), place
	}
	marker, rest, _ := strings.Cut(strings.TrimSuffix(text, " {"), " ")
	if strings.HasPrefix(marker, "#") {
		file, call, ok := strings.Cut(rest, "): ")
		if !ok {
			return "", ""
		}
		function, _, _ = strings.Cut(call, "(")
		return function, strings.Replace(file, "(", ":", 1)
	}
	if marker == "" || !isLetter(marker[0]) && marker[0] < 0x80 || len(marker) > 3 {
		return "", ""
	}
	function, inner, ok := strings.Cut(strings.TrimPrefix(rest, "async "), "(")
	if !ok {
		return "", function
	}
	place, suffix, _ := strings.Cut(inner, ")")
	if file, ok := strings.CutPrefix(suffix, " in "); ok {
		place = strings.Replace(file, ":line ", ":", 1)
	} else if !strings.Contains(place, ":") {
		if strings.HasSuffix(function, " ") {
			return "", ""
		}
		place = ""
	}
	// Java puts a module or class loader before the name: "java.base/java.net.Socket".
	return strings.TrimSpace(function[strings.LastIndexByte(function, '/')+1:]), place
}
