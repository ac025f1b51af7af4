package watch

import (
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/testenv/statetest"
)

func TestStoredFormat(t *testing.T) {
	progress := Progress{Serial: 1, Tasks: TableProgress{2, 3, 4}, Jobs: TableProgress{5, 6, 7}, Late: 8, Rejects: 9, Backlog: 10, Stuck: []string{"s"}, Waiting: "w"}
	const progressJSON = `{"serial":1,"task_events":{"files":2,"rows":3,"latest_us":4},"job_events":{"files":5,"rows":6,"latest_us":7},` +
		`"late_rows":8,"bad_rows":9,"backlog_files":10,"stuck_files":["s"],"waiting":"w"}`
	at, atJSON := time.Unix(1, 0).UTC(), `"1970-01-01T00:00:01Z"`

	statetest.Stored(t, ledger{
		Run: "r", Progress: progress, Year: datatypes.Trace2011, YearFile: "y",
		Files: map[string]entry{
			fileKey(input.Tasks, "/a b"):  {Size: 1, Modified: 2, State: done},
			fileKey(input.Jobs, "gs://c"): {Table: input.Jobs, Name: "c", State: cutShort, Since: at},
		},
		Arrived: [2]time.Time{at, at}, NextList: at, NextUpdate: at, ListTrouble: "t",
	}, "\x01"+`{"run":"r","progress":`+progressJSON+`,"files":{"0/a%20b":{"table":0,"size":1,"modified_ns":2,"state":"done"},`+
		`"1gs://c":{"table":1,"name":"c","size":0,"modified_ns":0,"state":"cut short","since":`+atJSON+`}},"year":2011,"year_file":"y",`+
		`"arrived":[`+atJSON+`,`+atJSON+`],"next_list":`+atJSON+`,"next_update":`+atJSON+`,"list_trouble":"t"}`, encodeLedger, decodeLedger)

	statetest.Stored(t, Update{Progress: progress, Warnings: []string{"w"}, BadRows: []BadRows{{"f", []input.Reject{{Line: 1, Reason: "r", Text: "t"}}}}},
		"\x01"+`{"progress":`+progressJSON+`,"warnings":["w"],"bad_rows":[{"file":"f","rows":[{"Line":1,"Reason":"r","Text":"t"}]}]}`, encodeUpdate, decodeUpdate)

	for id, row := range map[string]input.Row{
		"\x00\xd8\x04": {Time: 3600e6, Job: 6251812952, Task: 300, Type: datatypes.Submit},
		"\x04\x01":     {Time: 3600e6, Job: 6251812952, Task: input.NoTask, Type: datatypes.Finish},
	} {
		if e := Event(nil, row); string(e.ID) != id || buckets(e).String() != "14/1" {
			t.Errorf("%+v has the ID %q in bucket %v", row, e.ID, buckets(e))
		}
	}
}
