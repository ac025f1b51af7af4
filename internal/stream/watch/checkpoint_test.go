package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/stream/clock"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/testenv/statetest"
)

const (
	progressJSON = `{"serial":1,"task_events":{"files":2,"rows":3,"latest_us":4},"job_events":{"files":5,"rows":6,"latest_us":7},` +
		`"late_rows":8,"bad_rows":9,"backlog_files":10,"stuck_files":["s"],"waiting":"w"}`
	atJSON = `"1970-01-01T00:00:01Z"`
)

func storedState() source.State {
	at := time.Unix(1, 0).UTC()
	return source.State{
		Run: "r", Year: datatypes.Trace2011, YearFile: "y", Clocks: clock.Tables{{Now: 4}, {Now: 7}}, Arrived: [2]time.Time{at, at}, NextUpdate: at,
		Progress: source.Progress{
			Serial: 1, Tasks: source.TableProgress{Files: 2, Rows: 3, Latest: 4}, Jobs: source.TableProgress{Files: 5, Rows: 6, Latest: 7},
			Late: 8, Rejects: 9, Backlog: 10, Stuck: []string{"s"}, Waiting: "w",
		},
	}
}

func TestStoredFormat(t *testing.T) {
	c := checkpoint{State: storedState(), Read: [2]Fingerprints{Fingerprints{}.add(fingerprint{keyOf("/a b", 1, 2), 3, 4}), {}}}
	c.State.Warned, c.State.NextStopCheck, c.State.Stopping = []string{"w"}, c.State.NextUpdate, c.State.NextUpdate
	times := clock.NewTimes(10)
	times.Add(99)
	c.State.Clocks.Observe(1, times)
	const stretch = `{"first_us":99,"last_us":99,"times":1}`
	statetest.Stored(t, c, "\x02\x30\x00"+"\xe2\xdf\xa4\x60\x80\xb0\xd1\x0b\xe4\xf6\x26\xc2"+"\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x04"+
		`{"run":"r","progress":`+progressJSON+`,"clocks":[{"now_us":4},{"now_us":7,"ahead":[`+stretch+`],"claim":`+stretch+`}],`+
		`"year":2011,"year_file":"y","warned":["w"],"arrived":[`+atJSON+`,`+atJSON+`],"next_update":`+atJSON+
		`,"next_stop_look":`+atJSON+`,"stopping":`+atJSON+`}`, encodeCheckpoint, decodeCheckpoint)
}

const firstCheckpoint = "\x01" + `{"run":"r","progress":` + progressJSON + `,"files":{"0/a%20b":{"table":0,"size":1,"modified_ns":2,"state":"done"},` +
	`"1gs://c":{"table":1,"name":"c","size":0,"modified_ns":0,"state":"cut short","since":` + atJSON + `}},"year":2011,"year_file":"y",` +
	`"arrived":[` + atJSON + `,` + atJSON + `],"next_list":` + atJSON + `,"next_update":` + atJSON + `,"list_trouble":"t"}`

func TestStoredFormatOfVersion1(t *testing.T) {
	got, err := decodeCheckpoint([]byte(firstCheckpoint))
	want := checkpoint{State: storedState(), Read: [2]Fingerprints{Fingerprints{}.add(fingerprint{key: keyOf("/a b", 1, 2)})}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	for _, damaged := range []string{firstCheckpoint[:len(firstCheckpoint)-1], strings.Replace(firstCheckpoint, "0/a", "2/a", 1)} {
		if _, err := decodeCheckpoint([]byte(damaged)); err == nil {
			t.Errorf("%q was accepted", damaged)
		}
	}
}

func TestGoesOnFromACheckpointOfVersion1(t *testing.T) {
	b := newBench(t)
	b.put("task_events/a b", submits(1))
	b.put("task_events/c", submits(2))
	path, err := filepath.EvalSymlinks(filepath.Join(b.dir, "task_events/a b"))
	b.must(err)
	info, err := os.Stat(path)
	b.must(err)
	b.checkpoint, err = decodeCheckpoint([]byte(strings.NewReplacer(
		"/a%20b", strings.ReplaceAll(path, " ", "%20"), `"size":1,"modified_ns":2`, fmt.Sprintf(`"size":%d,"modified_ns":%d`, info.Size(), info.ModTime().UnixNano()),
	).Replace(firstCheckpoint)))
	b.must(err)
	b.want("2@0")
	b.restore("again")
	b.want()
}
