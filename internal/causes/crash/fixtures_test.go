package crash_test

import (
	"testing"

	"github.com/podcause/podcause/test/fixture"
)

func TestFixtures(t *testing.T) { fixture.Test(t) }

func TestLessEvidenceNeverSaysMore(t *testing.T) { fixture.TestLessEvidence(t) }
