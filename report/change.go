package report

import "time"

// Event is a step in the life of an incident.
type Event string

const (
	// Opened is a new incident, or one that existed when the watch began.
	Opened Event = "opened"
	// Changed ends the previous incident, whose objects are now held by another cause or culprit.
	Changed Event = "changed"
	// Cleared ends an incident whose objects are healthy or gone.
	Cleared Event = "cleared"
)

// Change is one line of a watch's output.
type Change struct {
	SchemaVersion int       `json:"schemaVersion"`
	Event         Event     `json:"event"`
	Time          time.Time `json:"time"`
	// Incident, once cleared, is as it was last seen.
	Incident Incident `json:"incident"`
	// Previous is the incident that a change of cause ends.
	Previous *PreviousIncident `json:"previous,omitempty"`
	// Gaps are those of the diagnosis that found the incident.
	Gaps []Gap `json:"gaps"`
	// Snapshot is the file that holds its evidence.
	Snapshot string `json:"snapshot,omitempty"`
}

// PreviousIncident names an incident that has ended.
type PreviousIncident struct {
	ID      string `json:"id"`
	Cause   Cause  `json:"cause"`
	Culprit Ref    `json:"culprit"`
}
