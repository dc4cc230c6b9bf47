//go:build linux

package main

import "flag"

// dra is a DRA driver whose devices need no preparing. The field numbers are
// those of k8s.io/kubelet/pkg/apis/dra/v1.
func dra(flags *flag.FlagSet) func() error {
	name := flags.String("name", "", "the driver's name")
	return func() error {
		var accept method = func(request message) (message, error) { return acceptClaims(request), nil }
		return servePlugin("DRAPlugin", *name, "v1.DRAPlugin", methods{
			"NodePrepareResources":   accept,
			"NodeUnprepareResources": accept,
		})
	}
}

// acceptClaims maps each claim's UID to an empty result, which means success.
func acceptClaims(request message) (reply message) {
	for _, claim := range request.all(1) {
		reply = append(reply, field(1, append(field(1, claim.text(2)), field(2, "")...))...)
	}
	return reply
}
