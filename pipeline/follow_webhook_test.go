package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/transforms/stages"
)

// hook answers with each of its statuses in turn, and then stays with the last.
type hook struct {
	*httptest.Server
	mu       sync.Mutex
	statuses []int
	times    []time.Time
	taken    []map[string]any
}

func startHook(t *testing.T, statuses ...int) *hook {
	h := &hook{statuses: statuses}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		status := h.statuses[min(len(h.times), len(h.statuses)-1)]
		h.times = append(h.times, time.Now())
		var alert map[string]any
		if err := json.NewDecoder(r.Body).Decode(&alert); err != nil || r.Method != http.MethodPost {
			t.Errorf("%s: %v", r.Method, err)
		}
		switch status {
		case http.StatusOK:
			h.taken = append(h.taken, alert)
		case http.StatusTooManyRequests:
			w.Header().Set("Retry-After", "2")
		case http.StatusFound:
			w.Header().Set("Location", h.URL)
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(h.Close)
	return h
}

// floodLog has a flood an hour ago, a trickle at the same time, and a flood of last week.
func floodLog(t *testing.T, start int64) FollowConfig {
	rows := "JobID|User|Submit\n"
	for i := range int64(5) {
		rows += fmt.Sprintf("1%d|<!channel> @all|%d\n2%[1]d|steady|%[3]d\n3%[1]d|old|%[4]d\n", i, start+i*30, start+i*31, start-7*86400)
	}
	log := testenv.WriteFile(t, t.TempDir(), "sacct.txt", rows)
	return FollowConfig{TaskInputs: []string{log}, Output: t.TempDir(), AlertRules: "3/1m, 5", Settle: 1, StopWhenIdle: 1}
}

func TestEachRuleFiresOnceAndReachesTheHook(t *testing.T) {
	t.Parallel()
	start := time.Now().Add(-time.Hour).Unix()
	h, c := startHook(t, http.StatusTooManyRequests, http.StatusFound, http.StatusOK), floodLog(t, start)
	c.Webhook = "@" + testenv.WriteFile(t, t.TempDir(), "hook", h.URL+"/secret\r\n")
	followOnce(t, c)
	followOnce(t, c)

	var table strings.Builder
	testenv.Must(t, Collect(t.Context(), CollectConfig{Input: c.Output, Table: stages.AlertsTable, Dates: true, Writer: &table}))
	now, old := dateOf(int(start)), dateOf(int(start)-7*86400)
	sameLines(t, "the alerts", fmt.Sprintf("job_id,start,end,submits,rule\n<!channel> @all,%s,%s,5,3/1m\n<!channel> @all,%[1]s,%[2]s,5,5\n"+
		"old,%[3]s,%[3]s,5,3/1m\nold,%[3]s,%[3]s,5,5\nsteady,%[1]s,%[4]s,5,5\n", now, dateOf(int(start)+120), old, dateOf(int(start)+124)), table.String())

	want := map[string]any{
		"table": "alerts", "job_id": "<!channel> @all", "start_us": float64(start * 1e6), "end_us": float64((start + 120) * 1e6), "submits": 5.0, "rule": "3/1m",
		"text": "User `&lt;!channel&gt; @\u200ball` has 5 submissions in one session, within 2m, from " + time.Unix(start, 0).UTC().Format(time.DateTime) + " UTC (rule 3/1m).",
	}
	if len(h.taken) != 3 {
		t.Fatalf("the hook has %v", h.taken)
	}
	if diff := cmp.Diff(want, h.taken[0]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if pause := h.times[1].Sub(h.times[0]); pause < 2*time.Second {
		t.Errorf("after Retry-After: 2, the next try came in %v", pause)
	}
}

func TestADeadHookHoldsUpNoTableAndLosesNoAlert(t *testing.T) {
	t.Parallel()
	dead, c := startHook(t, http.StatusOK), floodLog(t, time.Now().Unix())
	dead.Close()
	c.Webhook = dead.URL + "/secret"
	status, err := Follow(t.Context(), c)
	if !errors.Is(err, ErrIncomplete) || !strings.Contains(err.Error(), "connection refused") || status.Results != 3 {
		t.Errorf("with %d results, Follow returned %v", status.Results, err)
	}
	seen := fmt.Sprint(err, status)
	testenv.Must(t, filepath.WalkDir(c.Output, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			seen += testenv.ReadFile(t, path)
		}
		return err
	}))
	if strings.Contains(seen, "secret") || strings.Contains(seen, "127.0.0.1") {
		t.Errorf("the address shows in %s", seen)
	}

	alive := startHook(t, http.StatusOK)
	c.Webhook = alive.URL
	if followOnce(t, c); len(alive.taken) != 3 {
		t.Errorf("the next start has sent %v", alive.taken)
	}
}
