package diagnose

import "fmt"

// guard runs one part of a diagnosis, and reports whether it finished. A panic is a bug that
// one odd object has set off. It must not end a watch, nor hide what the other rules find.
func (r *run) guard(part string, do func()) (finished bool) {
	defer func() {
		if problem := recover(); problem != nil {
			r.noteIncomplete("the result of "+part, fmt.Sprintf("a bug in podcause stopped it: %v", problem))
		}
	}()
	do()
	return true
}
