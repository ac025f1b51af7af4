package spec

import (
	"slices"
	"strconv"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/shell"
	"example.com/jobstages/internal/words"
)

// Flag is one flag of the command, with one value.
type Flag struct {
	Name  fault.Setting
	Value string
	// Switch means that Value is true or false, which the command takes only after an equals sign.
	Switch bool
}

// Flags is a part of a command line.
type Flags []Flag

// Flags returns those that give the command these settings, from any working directory. Of the settings
// that the user left out, it has only the gap.
func (s Spec) Flags() Flags {
	var f Flags
	f.Add("trace", s.Trace)
	if s.Slurm {
		f.addSwitch("slurm", true)
	} else {
		f.Add("task_input", s.TaskInputs...)
	}
	f.Add("job_input", s.JobInputs...)
	f.addNumber("trace_year", int(s.Year))
	f.Add("task_columns", s.Layout.TaskColumns)
	f.Add("job_columns", s.Layout.JobColumns)
	f.Add("event_types", s.Layout.EventTypes)
	f.Add("header", s.Layout.Header)
	f.Add("decimal", s.Layout.Decimal)
	f.Add("time_unit", s.Layout.TimeUnit)
	f.Add("time_zone", s.Layout.TimeZone)
	f.Add("repeated_hour", s.Layout.RepeatedHour)
	f.Add("time_format", s.Layout.TimeFormat)
	f.Add("where", s.Where...)
	f.Add("job_where", s.JobWhere...)
	f.addBound("from", s.From, s.FromKind)
	f.addBound("to", s.To, s.ToKind)
	if s.AllowMissingParts {
		f.addSwitch("allow_missing_parts", true)
	}
	f.Add("gap", words.Duration(datatypes.MicrosOf(s.Gap)))
	f.Add("ended_by", s.EndedBy.String())
	if s.Dedup || s.KeepRepeats {
		f.addSwitch("dedup", s.Dedup)
	}
	f.Add("by", s.By...)
	for _, m := range s.Measures {
		f.Add("measure", m.String())
	}
	f.addNumber("top", s.Top)
	if s.Dates {
		f.addSwitch("dates", true)
	}
	f.Add("format", string(s.Format))
	f.Add("output", s.Output)
	f.Add("rejects", s.Rejects)
	return f
}

// Add gives a flag once for each value that is not empty.
func (f *Flags) Add(name fault.Setting, values ...string) {
	for _, value := range values {
		if value != "" {
			*f = append(*f, Flag{Name: name, Value: value})
		}
	}
}

func (f *Flags) addNumber(name fault.Setting, n int) {
	if n != 0 {
		f.Add(name, strconv.Itoa(n))
	}
}

func (f *Flags) addSwitch(name fault.Setting, on bool) {
	*f = append(*f, Flag{Name: name, Value: strconv.FormatBool(on), Switch: true})
}

func (f *Flags) addBound(name fault.Setting, t datatypes.Micros, kind datatypes.BoundKind) {
	switch kind {
	case datatypes.AsDate:
		f.Add(name, time.UnixMicro(int64(t)).UTC().Format(time.RFC3339Nano))
	case datatypes.AsDuration:
		f.Add(name, words.Duration(t))
	}
}

// Only returns the flags that have one of these names.
func (f Flags) Only(names ...fault.Setting) Flags {
	return slices.DeleteFunc(slices.Clone(f), func(flag Flag) bool { return !slices.Contains(names, flag.Name) })
}

// Without returns the flags that have none of these names.
func (f Flags) Without(names ...fault.Setting) Flags {
	return slices.DeleteFunc(slices.Clone(f), func(flag Flag) bool { return slices.Contains(names, flag.Name) })
}

// Args returns the flags as a program's arguments.
func (f Flags) Args() (args []string) {
	for _, flag := range f {
		if flag.Switch {
			args = append(args, flag.Name.Flag()+"="+flag.Value)
		} else {
			args = append(args, flag.Name.Flag(), flag.Value)
		}
	}
	return args
}

// String returns the flags as a shell takes them.
func (f Flags) String() string { return shell.Join(f.Args()...) }
