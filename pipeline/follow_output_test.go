package pipeline

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/transforms/stages"
)

func collect(t *testing.T, folder string, table stages.Table) string {
	t.Helper()
	var b strings.Builder
	testenv.Must(t, Collect(t.Context(), CollectConfig{Input: folder, Table: table, Writer: &b}))
	return b.String()
}

// startBroker starts one in this process, with the topics "in", which holds the values, and "out".
func startBroker(t *testing.T, values ...string) (address string, out *kgo.Client) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in", "out"))
	testenv.Must(t, err)
	t.Cleanup(cluster.Close)
	out, err = kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ConsumeTopics("out"))
	testenv.Must(t, err)
	t.Cleanup(out.Close)
	for _, value := range values {
		testenv.Must(t, out.ProduceSync(t.Context(), &kgo.Record{Topic: "in", Value: []byte(value)}).FirstErr())
	}
	return "kafka://" + cluster.ListenAddrs()[0], out
}

func TestFollowNamedEventsFromATopicToATopic(t *testing.T) {
	event := func(minute int, user, queue string, cpus int) string {
		return fmt.Sprintf(`{"time":"1970-01-01T00:%02d:00Z","user":%q,"queue":%q,"cpus":%d,"id":%d}`, minute, user, queue, cpus, minute)
	}
	address, out := startBroker(t, event(1, "ann", "gpu", 8), event(2, "ann", "gpu", 8), event(2, "ann", "gpu", 8),
		event(3, "ann", "cpu", 8), event(4, "ann", "gpu", 1), event(30, "=bob", "gpu", 8))
	var printed strings.Builder
	c := FollowConfig{
		TaskInputs: []string{address + "/in"}, Layout: datatypes.Layout{TaskColumns: "job_name=user,task=id,type=none"},
		EndedBy: datatypes.AnyJob, Where: []string{"cpus>1"}, By: []string{"queue"},
		Output: t.TempDir(), Emit: stages.ResultsTable | stages.StagesTable, AlertAt: 2, Print: &printed, Publish: address + "/out", StopWhenIdle: 1,
	}
	testenv.Must(t, startFollower(t, c).wait())
	for table, want := range map[stages.Table]string{
		stages.ResultsTable: "job_id,queue,submits\n'=bob,gpu,1\nann,cpu,1\nann,gpu,2\n",
		stages.AlertsTable:  "job_id,queue,start_us,end_us,submits\nann,gpu,60000000,120000000,2\n",
		stages.StagesTable: "job_id,queue,stage,start_us,end_us,submits\n" +
			"'=bob,gpu,1,1800000000,1800000000,1\nann,cpu,1,180000000,180000000,1\nann,gpu,1,60000000,120000000,2\n",
	} {
		sameLines(t, table.String(), want, collect(t, c.Output, table))
	}

	const rows = 7
	var published []string
	for len(published) < rows {
		for r := range out.PollFetches(t.Context()).RecordsAll() {
			published = append(published, string(r.Value)+"\n")
		}
	}
	slices.Sort(published)
	sameLines(t, "the printed rows", strings.Join(published, ""), strings.Join(slices.Sorted(strings.Lines(printed.String())), ""))
}

func TestFollowFailsAtItsEndIfRowsCouldNotBePublished(t *testing.T) {
	t.Parallel()
	noBroker := httptest.NewServer(http.NotFoundHandler())
	defer noBroker.Close()
	c := FollowConfig{Trace: testenv.Testdata(t, "rules"), Output: t.TempDir(), Publish: "kafka://" + noBroker.Listener.Addr().String() + "/out", StopWhenIdle: 1}
	if err := startFollower(t, c).wait(); err == nil || !strings.Contains(err.Error(), "the next start with `Publish` sends them") {
		t.Errorf("Follow returned %v", err)
	}
	sameLines(t, "the results", testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")), collect(t, c.Output, 0))
}

func TestFollowEndsWhenItCannotPrint(t *testing.T) {
	_, closed := io.Pipe()
	testenv.Must(t, closed.Close())
	if err := startFollower(t, FollowConfig{Trace: testenv.Testdata(t, "rules"), Output: t.TempDir(), Print: closed}).wait(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("Follow returned %v", err)
	}
}

func TestCollectPicksItsFormatAsRunDoes(t *testing.T) {
	for name, want := range map[string]string{"R.JSONL": `{"job_id":101,"submits":2}`, "r.csv": "job_id,submits", "r.tuple": "(101,2)", "r": "(101,2)"} {
		output := filepath.Join(t.TempDir(), name)
		testenv.Must(t, Collect(t.Context(), CollectConfig{Input: testenv.Testdata(t, "folders/ba27a36"), Output: output}))
		first, _, _ := strings.Cut(testenv.ReadFile(t, output), "\n")
		sameLines(t, name, want, first)
	}
}
