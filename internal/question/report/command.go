package report

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/words"
)

// flag is a flag of the command. One without a value is a switch.
type flag struct{ Name, Value string }

// flags returns the flags that give another command the same input and rules.
func (s Settings) flags(traits input.Traits) []flag {
	var flags []flag
	add := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				flags = append(flags, flag{name, value})
			}
		}
	}
	addTime := func(name string, t datatypes.Micros) {
		if t != 0 && traits.Dated {
			add(name, time.UnixMicro(int64(t)).UTC().Format(time.RFC3339Nano))
		} else if t != 0 {
			add(name, words.Duration(t))
		}
	}
	add("--trace", s.Trace)
	add("--task_input", s.TaskInputs...)
	add("--job_input", s.JobInputs...)
	if s.Year != 0 {
		add("--trace_year", fmt.Sprint(s.Year))
	}
	add("--task_columns", s.Layout.TaskColumns)
	add("--job_columns", s.Layout.JobColumns)
	add("--event_types", s.Layout.EventTypes)
	add("--time_unit", s.Layout.TimeUnit)
	add("--time_zone", s.Layout.TimeZone)
	addTime("--from", s.From)
	addTime("--to", s.To)
	add("--gap", words.Duration(s.Gap))
	if !traits.BatchLog {
		add("--ended_by", s.EndedBy.String())
	}
	if s.Dedup {
		flags = append(flags, flag{Name: "--dedup"})
	}
	return flags
}

// explainCommand returns the command that explains a job of the report, but for the job at its end.
func (s Settings) explainCommand(traits input.Traits) string {
	command := []string{"jobstages", "explain"}
	for _, f := range s.flags(traits) {
		if command = append(command, f.Name); f.Value != "" {
			command = append(command, shellWord(f.Value))
		}
	}
	if s.Rejects {
		// The same rows must be passed over, and the report's own list of them must stay.
		command = append(command, "--rejects", os.DevNull)
	}
	return strings.Join(append(command, "--job"), " ")
}

var plainWord = regexp.MustCompile(`^[\w./:,+@-][\w./:,+@=-]*$`)

// shellWord quotes text as one argument. A terminal would act on a control character that is pasted into
// it, even within quotes, so such text takes the form $'…' of bash, zsh and POSIX.1-2024.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	if words.Printable(text) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	var b strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || strings.IndexByte(`'\!`, c) >= 0 {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}
