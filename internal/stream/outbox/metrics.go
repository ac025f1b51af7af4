package outbox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/stream/source"
)

// metrics returns the status's numbers in Prometheus's text format.
func (s Status) metrics() []byte {
	var m metrics
	for _, state := range []State{Running, Finished, Stopped, Failed} {
		m.add("state", "1 for the state that the job is in.", label("state", string(state)), float64(wire.Bool(s.State == state)))
	}
	m.add("updated_timestamp_seconds", "When this file was written.", "", float64(s.Updated.UnixMilli())/1e3)
	m.add("watermark_seconds", "The watermark, in the log's time.", "", float64(s.Watermark)/float64(second))
	m.add("written_seconds", "The watermark up to which all rows are in the folder.", "", float64(s.Written)/float64(second))

	addByInput := func(name, help string, value func(source.TableProgress) int64) {
		m.add(name, help, label("table", "task_events"), float64(value(s.Tasks)))
		m.add(name, help, label("table", "job_events"), float64(value(s.Jobs)))
	}
	addByInput("files_total", "Input files read.", func(p source.TableProgress) int64 { return p.Files })
	addByInput("rows_total", "Input rows read.", func(p source.TableProgress) int64 { return p.Rows })
	addByInput("records_total", "Kafka records read.", func(p source.TableProgress) int64 { return p.Records })
	addByInput("lag_records", "Kafka offsets still to read.", func(p source.TableProgress) int64 { return *cmp.Or(p.Lag, new(int64)) })
	m.add("backlog_files", "Input files still to read.", "", float64(s.Backlog))
	m.add("stuck_files", "Files that are cut short or unreadable, and topics that cannot be reached.", "", float64(len(s.Stuck)))

	m.add("repeats_total", "Events dropped as repeats.", "", float64(s.Repeats))
	m.add("late_rows_total", "Events dropped as too late.", "", float64(s.Late))
	m.add("bad_rows_total", "Rows listed in the rejects file.", "", float64(s.Rejects))
	m.add("forgotten_jobs_total", "Jobs forgotten after a long silence.", "", float64(s.Forgotten))
	m.add("warnings_total", "Warnings of this run.", "", float64(s.WarningCount))
	m.add("dedup_buckets", "Buckets that dedup holds.", "", float64(s.DedupBuckets))
	m.add("dedup_bytes", "Bytes that dedup holds.", "", float64(s.DedupBytes))

	m.add("results", "Jobs that have a result in the folder.", "", float64(s.Results))
	for _, table := range slices.Sorted(maps.Keys(s.Tables)) {
		m.add("output_rows_total", "Rows in the folder.", label("table", table), float64(s.Tables[table].Rows))
	}
	m.add("unpublished_files", "Files whose rows the topic has yet to get.", "", float64(s.Unpublished))
	return m.text
}

// metrics builds the text. The samples of one metric must be added together.
type metrics struct {
	text []byte
	last string
}

func (m *metrics) add(name, help, labels string, value float64) {
	if name != m.last {
		kind := "gauge"
		if strings.HasSuffix(name, "_total") {
			kind = "counter"
		}
		m.text = fmt.Appendf(m.text, "# HELP jobstages_%s %s\n# TYPE jobstages_%s %s\n", name, help, name, kind)
		m.last = name
	}
	m.text = fmt.Appendf(m.text, "jobstages_%s%s %s\n", name, labels, strconv.FormatFloat(value, 'f', -1, 64))
}

func label(name, value string) string { return fmt.Sprintf("{%s=%q}", name, value) }
