// Package e2e runs the built binary against a real cluster in which every fault
// of ./faults is active at once. Its tests need the build tag e2e, and run in the
// order of phases_test.go. docs/developing.md lists the commands and the variables.
//
// To add a fault, put its objects in a file of ./faults, with the expectations
// that package expect describes. The file's name is its namespace. If applying
// the file is not enough, add a function to the steps table. Then run
// `make record FAULTS=NAME`.
//
// Pods are scheduled on node1. node2 is partitioned, node3 is cordoned but
// healthy, node4 is deleted, and node5 has the hung file systems, the missing
// drivers and the ghost container. node6 is healthy, and keeps its many crash
// loops out of the other nodes' captures.
//
// The images are lab/busybox:1; lab/program:1, which adds ./program as "shop"; and
// lab/debian:1, which holds ./apps. A pod of that one mounts its node's /usr, and
// can then run python3, node, java, redis-server, /usr/sbin/nginx and the programs
// in /opt/postgresql/bin.
//
// A fault that would disturb the others is in the outages table, and is active only
// during its own test. A fault that the lab cannot have is in ./synthetic, as an
// edited recording.
package e2e
