package evidence

import "cmp"

// The reasons for an Unknown answer that code tests for. Compare with these
// names and never with their text, which is for people and may be reworded.
const (
	Forbidden   = "forbidden"
	Rejected    = "credentials rejected"
	TimedOut    = "timed out"
	Interrupted = "interrupted"
	// OutOfRounds is given for what the last round of fetches left unanswered.
	OutOfRounds = "too many steps away"
	// NotInFiles is given for a question that the files do not answer.
	NotInFiles = "not in the files"
	// NotInSnapshot is given for an answer that a saved snapshot neither holds nor implies.
	NotInSnapshot = "not in the snapshot"
)

// storedReasons maps what a snapshot file holds to the current wording. The
// keys are part of the file format, and never change.
var storedReasons = map[string]string{
	"forbidden":            Forbidden,
	"credentials rejected": Rejected,
	"timed out":            TimedOut,
	"interrupted":          Interrupted,
	"too many steps away":  OutOfRounds,
	"not in the files":     NotInFiles,
	"not in the snapshot":  NotInSnapshot,
}

func loadedReason(stored string) string { return cmp.Or(storedReasons[stored], stored) }

func storedReason(why string) string {
	for stored, current := range storedReasons {
		if current == why {
			return stored
		}
	}
	return why
}
