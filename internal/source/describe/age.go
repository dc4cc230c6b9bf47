package describe

import (
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
)

// AgePattern matches what kubectl prints for an age.
const AgePattern = `(?:(?:\d{1,4}[ydhms]){1,3}|<unknown>|<invalid>)`

// relativeEpoch stands for the moment of the paste until that is known. No Duration
// reaches from it to a real time, and a search for the newest time passes it over.
var relativeEpoch = time.Date(1000, 1, 1, 0, 0, 0, 0, time.UTC)

const (
	day    = 24 * time.Hour
	year   = 365 * day
	maxAge = 60 * year
)

var (
	wholeAge = regexp.MustCompile(`^(?:\d{1,4}[ydhms]){1,3}$`)
	agePart  = regexp.MustCompile(`(\d+)(.)`)
	units    = map[string]time.Duration{"y": year, "d": day, "h": time.Hour, "m": time.Minute, "s": time.Second}
)

// parseAge gives the least that an age can stand for, since kubectl rounds down.
func parseAge(text string) (time.Duration, bool) {
	if !wholeAge.MatchString(text) {
		return 0, false
	}
	var age time.Duration
	for _, m := range agePart.FindAllStringSubmatch(text, -1) {
		n, unit := time.Duration(Int32(m[1])), units[m[2]]
		if n > maxAge/unit {
			return 0, false
		}
		age += n * unit
	}
	return age, true
}

// Ago keeps an age as a time that ResolveAges completes. An unknown age gives the zero time.
func Ago(text string) metav1.Time {
	// This is a time a little ahead of the clock of whoever ran kubectl.
	if text == "<invalid>" {
		return fromNow(0)
	}
	age, ok := parseAge(text)
	if !ok {
		return metav1.Time{}
	}
	return fromNow(-age)
}

func fromNow(offset time.Duration) metav1.Time { return metav1.NewTime(relativeEpoch.Add(offset)) }

// ageOf undoes Ago.
func ageOf(t metav1.Time) (time.Duration, bool) {
	if y := t.Year(); y < 700 || y > 1300 {
		return 0, false
	}
	return relativeEpoch.Sub(t.Time), true
}

func isAhead(t metav1.Time) bool {
	age, ok := ageOf(t)
	return ok && age < 0
}

// ResolveAges turns an object's ages into times. It leaves every other time alone.
func ResolveAges(object evidence.Object, now time.Time) {
	var times []*metav1.Time
	switch o := object.(type) {
	case *corev1.Event:
		times = []*metav1.Time{&o.FirstTimestamp, &o.LastTimestamp}
	case *corev1.Pod:
		if times = podstate.Times(o); o.DeletionTimestamp != nil {
			times = append(times, o.DeletionTimestamp)
		}
	}
	for _, t := range times {
		if age, ok := ageOf(*t); ok {
			t.Time = now.Add(-age)
		}
	}
}
