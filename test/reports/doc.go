// Package reports holds the engine to faults that people have reported in
// public, and to some that the lab cannot make at will. It needs no cluster.
//
// The fixtures are shaped, not recorded. Each keeps the machine-made strings of
// the report that it cites, and invents the cluster around them. Their causes are
// model-labelled, and the rules were written with the same reports in view, so
// they guard against regressions and do not measure accuracy.
//
// A fixture is a txtar archive in testdata. Its comment gives the source, the
// trap, and `# want:` lines as package expect reads them; any finding that is not
// wanted fails. Each `# decoy:` line gives words that a log must hold and the
// report must not rest on, and `# warns: POD WORDS` a warning that a command must
// carry. The files are:
//
//	pod NAME          a sketch of a pod in YAML, crash-looping unless it says otherwise
//	objects           any other objects, as a YAML list
//	events POD        one a line, as [AGE] [xCOUNT] REASON: MESSAGE
//	log POD           the output of the sketch's container
//	no namespace      empty; the Namespace object is gone
//
// Objects are in the namespace "shop" unless they name another, and pods on
// node-1. In YAML, ago(5m) stands for a time. A sketch's last run ended 30s ago,
// which is also the default age of an Event.
package reports
