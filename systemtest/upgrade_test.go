//go:build recovery

package systemtest

import (
	"testing"

	"example.com/jobstages/internal/testenv"
)

func TestUpgradeToFlink2(t *testing.T) {
	s := newStream(t)
	savepoint := s.partWay()
	s.c.switchTo(t, "2.0.1")
	s.finishFrom(savepoint)
	batchResult(t, s.c, testenv.ReadFile(t, testenv.Shared(t, "expected/parts-0-13.txt")),
		"--trace", testenv.Shared(t, "trace-2011"), "--parallelism", "3", "--environment_type", "PROCESS")
}
