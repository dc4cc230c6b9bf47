// Package scale runs the built binary against a real API server, through a
// loopback proxy that injects errors, delays and broken replies. Its tests need the build tag e2e.
package scale
