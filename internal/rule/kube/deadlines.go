package kube

import "time"

// SlowShutdown is how long a shutdown may take before it is worth a look.
const SlowShutdown = time.Minute

// Seconds converts one of the API's counts of seconds.
func Seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }

// ClockSlack covers timestamps in whole seconds, and the kubelet's own delay.
const ClockSlack = 3 * time.Second

const (
	// SettleTime is how long a step of a start or a deletion may take before it counts as stuck.
	SettleTime = 10 * time.Second
	// PendingWithWarningTime is how long a start may take when an Event or the scheduler reports a problem.
	PendingWithWarningTime = 20 * time.Second
	// ReadyTime is how long a container may take to get ready, after its probes' delays.
	ReadyTime = time.Minute
	// PendingTime is how long a start may take when nothing reports a problem.
	PendingTime = 5 * time.Minute
)
