package evidence

import (
	"encoding/json"
	"testing"
)

func TestAScopeSavedWithOnlyAContextKeepsIt(t *testing.T) {
	var scope Scope
	if err := json.Unmarshal([]byte(`{"namespace":"shop","context":"prod eu"}`), &scope); err != nil {
		t.Fatal(err)
	}
	if got, want := scope.Podcause("shop", "pod/a", "release"), `kubectl podcause release '--context=prod eu' -n shop pod/a`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
