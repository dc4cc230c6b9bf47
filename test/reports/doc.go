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
// carry. `# target: KIND/NAME` names a target in place of a scan, and `# status:` is
// the status that the report must have. The files are:
//
//	pod NAME             a sketch of a pod in YAML, crash-looping unless it says otherwise
//	objects              any other objects, as a YAML list
//	events POD [UID]     one a line, as [AGE] [xCOUNT] [{CONTAINER}] REASON: MESSAGE; a static pod's carry another UID
//	log POD [CONTAINER]  a container's output
//	running NODE         what the kubelet says runs, a pod a line, as POD [CONTAINER...]; one that the API lacks is POD/UID
//	kubelet NODE         the kubelet's log, a record a line, as AGE MESSAGE
//	capture NODE [AGE]   lines of a node capture, to which those of a sound node are added; it allows --deep=node
//	dry-run POD          one a line, as status, delete or a finalizer, then "accepted [FINALIZER...]" or "CODE MESSAGE"
//	may-not-patch POD U  empty; an access review says that user U may not patch the pod
//	unread KIND          empty; the user may not read that kind, or with "log", logs
//	cut KIND             empty; a list of that kind times out after the objects that the fixture has
//	no namespace         empty; the Namespace object is gone
//
// Objects are in the namespace "shop" unless they name another, and sketched pods
// on node-1. In YAML, ago(5m) stands for a time. In any file, id(WORD) stands for
// a container's ID. A pod in a capture needs a metadata.uid of the real form. A
// sketch's last run ended 30s ago, which is also the default age of an Event. The
// default container is a sketch's own, or else the pod's first.
package reports
