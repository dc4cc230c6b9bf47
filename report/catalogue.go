package report

// CauseDoc explains one cause to a person.
type CauseDoc struct {
	ID Cause `json:"id"`
	// Family is the symptom that the cause belongs to.
	Family string `json:"family"`
	// Title is the cause in one line.
	Title string `json:"title"`
	// Statuses are what the STATUS column of `kubectl get` shows for it.
	Statuses []string `json:"statuses,omitempty"`
	// Meaning says what goes wrong, Confirm how it is recognised, and Fix what to do.
	Meaning string `json:"meaning"`
	Confirm string `json:"confirm"`
	Fix     string `json:"fix"`
	// Example is an incident of this cause, as podcause prints it. It is left out of lists of causes.
	Example string `json:"example,omitempty"`
}
