// Package e2e runs the built binary against a real cluster in which every fault
// of ./faults stands at once. Its tests need the build tag e2e: `make e2e`.
//
// To add a fault, put its objects in a file of ./faults, with the expectations
// that package expect describes. The file's name is its namespace. If applying
// the file is not enough, add a function to the steps table. Then `make record`.
//
// Pods are scheduled on node1. node2 is partitioned, node3 is cordoned but
// healthy, node4 is deleted, and node5 has the hung file systems, the missing
// drivers and the ghost. node6 is sound, and keeps its many crash loops out of
// the other nodes' captures.
//
// The images are lab/busybox:1; lab/program:1, which adds ./program as "shop"; and
// lab/debian:1, which holds ./apps. A pod of that one mounts its node's /usr, and
// can then run python3, node, java, redis-server, /usr/sbin/nginx and the programs
// in /opt/postgresql/bin.
//
// A fault that would disturb the others is in the outages table, and stands only
// during its own test.
//
// A fault that the lab cannot have is in ./shaped, as an edited recording.
//
//	E2E_KEEP=1          leave the lab up afterwards
//	E2E_REUSE=1         use the lab that is up, with the faults that stand in it; implies E2E_KEEP
//	E2E_HEAL=1          run the printed fixes and the outages, which spoil faults, even on a lab that is kept
//	E2E_FAULTS=cni,term provoke and check only these fault files
//	E2E_FAULTS=none     two nodes and no standing fault, which TestReleaseOnABareLab needs
package e2e
