package report

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/shell"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/words"
)

// flag is a flag of the command. One without a value is a switch.
type flag struct{ Name, Value string }

type flags []flag

// add gives a flag once for each value that is not empty.
func (list *flags) add(setting fault.Setting, values ...string) {
	for _, value := range values {
		if value != "" {
			*list = append(*list, flag{setting.Flag(), value})
		}
	}
}

func (list flags) forShell() string {
	var args []string
	for _, f := range list {
		args = append(args, f.Name)
		if f.Value != "" {
			args = append(args, f.Value)
		}
	}
	return shell.Join(args...)
}

// inputFlags give another command the report's input or, with values, the part of it that has these
// values in the columns that the report is split by.
func (r report) inputFlags(values []string) (list flags) {
	tasks := r.TaskInputs
	var tests []string
	for i, value := range values {
		switch column := r.Query.By[i]; {
		case column == spec.InputColumn && r.Trace == "":
			tasks = r.inputNamed(value)
		case column == spec.InputColumn:
		case strings.ContainsAny(value, ",\"\r\n") || value != strings.TrimSpace(value):
			tests = append(tests, column+`="`+strings.ReplaceAll(value, `"`, `""`)+`"`)
		default:
			tests = append(tests, column+"="+value)
		}
	}
	list.add("trace", r.Trace)
	list.add("task_input", tasks...)
	list.add("job_input", r.JobInputs...)
	list.add("where", tests...)
	return list
}

// inputNamed finds the absolute form of a task input as it was typed, which a worker cannot work out.
func (r report) inputNamed(typed string) []string {
	ending := "/" + strings.TrimLeft(path.Clean(typed), "./")
	best := ""
	for _, abs := range r.TaskInputs {
		if (abs == typed || strings.HasSuffix(abs, ending)) && (best == "" || len(abs) < len(best)) {
			best = abs
		}
	}
	return []string{cmp.Or(best, typed)}
}

// ruleFlags give another command the report's rules.
func (r report) ruleFlags() (list flags) {
	addTime := func(setting fault.Setting, t datatypes.Micros) {
		if t != 0 && r.Stats.Dated {
			list.add(setting, time.UnixMicro(int64(t)).UTC().Format(time.RFC3339Nano))
		} else if t != 0 {
			list.add(setting, words.Duration(t))
		}
	}
	if r.Year != 0 {
		list.add("trace_year", fmt.Sprint(r.Year))
	}
	list.add("task_columns", r.Layout.TaskColumns)
	list.add("job_columns", r.Layout.JobColumns)
	list.add("event_types", r.Layout.EventTypes)
	list.add("time_unit", r.Layout.TimeUnit)
	list.add("time_zone", r.Layout.TimeZone)
	list.add("time_format", r.Layout.TimeFormat)
	list.add("where", r.Where...)
	list.add("job_where", r.JobWhere...)
	addTime("from", r.From)
	addTime("to", r.To)
	list.add("gap", words.Duration(r.Gap))
	if r.needsEndedBy() {
		list.add("ended_by", r.Query.Endings().String())
	}
	if dedup := fault.Setting("dedup").Flag(); r.Query.Dedup {
		list = append(list, flag{Name: dedup})
	} else if r.Query.KeepRepeats {
		list = append(list, flag{Name: dedup + "=false"})
	}
	return list
}

// needsEndedBy reports whether some input is not a batch log, in which every job is selected.
func (r report) needsEndedBy() bool {
	return !r.Stats.BatchLog || slices.ContainsFunc(r.Stats.Files, func(f input.Report) bool { return f.Rows > 0 && !f.BatchLog })
}

// explainCommand returns the command that explains a job, but for its input and the job.
func (r report) explainCommand() string {
	list := r.ruleFlags()
	if r.Rejects != "" {
		// The same rows must be skipped, and the report's own list of them must stay.
		list.add("rejects", os.DevNull)
	}
	return "jobstages explain " + list.forShell()
}

func (r report) isPiped() bool {
	return slices.ContainsFunc(r.Stats.Files, func(f input.Report) bool { return store.IsStream(f.Path) })
}
