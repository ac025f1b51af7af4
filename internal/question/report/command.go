package report

import (
	"fmt"
	"os"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/shell"
	"example.com/jobstages/internal/words"
)

// flag is a flag of the command. One without a value is a switch.
type flag struct{ Name, Value string }

// flags returns the flags that give another command the same input and rules.
func (r report) flags() []flag {
	var flags []flag
	add := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				flags = append(flags, flag{name, value})
			}
		}
	}
	addTime := func(name string, t datatypes.Micros) {
		if t != 0 && r.Stats.Dated {
			add(name, time.UnixMicro(int64(t)).UTC().Format(time.RFC3339Nano))
		} else if t != 0 {
			add(name, words.Duration(t))
		}
	}
	add("--trace", r.Trace)
	add("--task_input", r.TaskInputs...)
	add("--job_input", r.JobInputs...)
	if r.Year != 0 {
		add("--trace_year", fmt.Sprint(r.Year))
	}
	add("--task_columns", r.Layout.TaskColumns)
	add("--job_columns", r.Layout.JobColumns)
	add("--event_types", r.Layout.EventTypes)
	add("--time_unit", r.Layout.TimeUnit)
	add("--time_zone", r.Layout.TimeZone)
	addTime("--from", r.From)
	addTime("--to", r.To)
	add("--gap", words.Duration(r.Gap))
	if !r.Stats.BatchLog {
		add("--ended_by", r.Query.Endings().String())
	}
	if r.Query.Dedup {
		flags = append(flags, flag{Name: "--dedup"})
	}
	return flags
}

// explainCommand returns the command that explains a job of the report, but for the job at its end.
func (r report) explainCommand() string {
	command := []string{"jobstages", "explain"}
	for _, f := range r.flags() {
		command = append(command, f.Name)
		if f.Value != "" {
			command = append(command, f.Value)
		}
	}
	if r.Rejects != "" {
		// The same rows must be skipped, and the report's own list of them must stay.
		command = append(command, "--rejects", os.DevNull)
	}
	return shell.Join(append(command, "--job")...)
}
