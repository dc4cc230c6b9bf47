// Package manual tests the README and the manual: their links lead somewhere, and the
// output that they show is what podcause prints today.
//
// A console block that follows the line
//
//	<!-- `make docs` fills this in from the fixture NAME. -->
//
// holds a command and its output on that fixture. `make docs` rewrites the output.
package manual

//go:generate go test -vet=off -run TestOutputIsCurrent . -update
