package outbox

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/store"
)

func TestAFailureIsRecordedWhereNoNewFileCanBeMade(t *testing.T) {
	f := Folder(t.TempDir())
	must(t, f.setOwner(t.Context(), newOwner("run"), true))
	running := Status{State: Running, Totals: Totals{Run: "run"}}
	running.warn(time.Now(), strings.Repeat("long ", 1000))
	must(t, f.writeStatus(t.Context(), running))
	// A file beside one with the longest name fails as on a full disk, which a test cannot have.
	for i, path := range []string{f.statusFile(), f.metricsFile()} {
		target := f.path(strings.Repeat("ab"[i:i+1], 255))
		must(t, errors.Join(os.Rename(path, target), os.Symlink(target, path)))
	}
	if f.writeStatus(t.Context(), running) == nil {
		t.Fatal("the status could be replaced")
	}

	must(t, f.SetEnded(t.Context(), "run", errors.New("no space left on device")))
	s, err := f.Status(t.Context())
	must(t, err)
	metrics, err := store.ReadFile(t.Context(), f.metricsFile())
	must(t, err)
	if s.State != Failed || s.Error != "no space left on device" || !strings.Contains(string(metrics), `jobstages_state{state="failed"} 1`) {
		t.Errorf("the status is %+v, and the metrics are\n%s", s, metrics)
	}
}
