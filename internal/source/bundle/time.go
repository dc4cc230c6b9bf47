package bundle

import (
	"regexp"
	"strings"
	"time"
)

var supportName = regexp.MustCompile(`support-bundle-(\d{4}-\d\d-\d\dT\d\d_\d\d_\d\d)`)

// GatheredAt reads a must-gather's timestamp file, which has a line for the start and one for the end.
func GatheredAt(text string) (latest time.Time, ok bool) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) >= 3 {
			if at, err := time.Parse("2006-01-02 15:04:05 -0700", strings.Join(words[:3], " ")); err == nil && at.After(latest) {
				latest = at.UTC()
			}
		}
	}
	return latest, !latest.IsZero()
}

// NamedAt reads the time in a support bundle's name as UTC. It was written in the collector's own zone.
func NamedAt(root string) (time.Time, bool) {
	m := supportName.FindStringSubmatch(root)
	if m == nil {
		return time.Time{}, false
	}
	at, err := time.Parse("2006-01-02T15_04_05", m[1])
	return at, err == nil
}
