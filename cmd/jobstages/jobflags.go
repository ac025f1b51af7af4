package main

import (
	"errors"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
)

// inputFlags name the two tables and say how to read them.
func inputFlags(trace *string, tasks, jobs *[]string, year *datatypes.Year, layout *datatypes.Layout) []cli.Flag {
	return append([]cli.Flag{
		valueFlag(trace, "trace DIR", "a folder with task_events and job_events, or else:", notEmpty),
		funcFlag("task_input PATH", "a file, folder, glob, gs:// address or -; may be repeated", appendTo(tasks)),
		funcFlag("job_input PATH", "the same, for the job events", appendTo(jobs)),
	}, category(readingCategory,
		valueFlag(year, "trace_year YEAR", "2011 or 2019, for a file that could be either", parseYear),
		funcFlag("task_columns LIST", "ROLE=COLUMN, as in time=ts,job_name=9,type=none", joinTo(&layout.TaskColumns)),
		funcFlag("job_columns LIST", "the same, for the job events", joinTo(&layout.JobColumns)),
		funcFlag("event_types LIST", "VALUE=TYPE, as in queued=submit,done=finish,*=other", joinTo(&layout.EventTypes)),
		valueFlag(&layout.Header, "header LINE", "for files that have none, as in 'JobID|User|Submit'", notEmpty),
		valueFlag(&layout.Decimal, "decimal MARK", "point or comma; the other sign groups thousands", notEmpty),
		valueFlag(&layout.TimeUnit, "time_unit UNIT", "s, ms, us or ns, for times that are numbers", notEmpty),
		valueFlag(&layout.TimeZone, "time_zone NAME", "an IANA zone, for dates with no offset (default UTC)", notEmpty),
		valueFlag(&layout.RepeatedHour, "repeated_hour WHICH", "earlier or later, for a time that clocks showed twice", notEmpty),
		valueFlag(&layout.TimeFormat, "time_format LAYOUT", "of date-times, as in '%d/%m/%Y %H:%M'", notEmpty),
	)...)
}

func slurmFlag(slurm *bool) cli.Flag {
	return switchFlag(slurm, "slurm", "ask this machine's Slurm, in place of the inputs")
}

// whereFlags keep some of the rows.
func whereFlags(tasks, jobs *[]string) []cli.Flag {
	return append([]cli.Flag{funcFlag("where TEST", "only task rows with COLUMN=A,B, !=, >, >=, < or <=", appendTo(tasks))},
		category(readingCategory, funcFlag("job_where TEST", "as --where, for the job events", appendTo(jobs)))...)
}

func byFlag(columns *[]string) cli.Flag {
	return funcFlag("by COLUMN", "find a job's stages apart for each value; may be repeated", appendTo(columns))
}

func appendTo(list *[]string) func(string) error {
	return func(value string) error {
		*list = append(*list, value)
		return nil
	}
}

// joinTo lets a list that is separated by commas be given in several flags.
func joinTo(list *string) func(string) error {
	return func(more string) error {
		more, err := notEmpty(more)
		*list = strings.TrimPrefix(*list+","+more, ",")
		return err
	}
}

func parseYear(text string) (datatypes.Year, error) {
	if year, ok := map[string]datatypes.Year{"2011": datatypes.Trace2011, "2019": datatypes.Trace2019}[text]; ok {
		return year, nil
	}
	return 0, errors.New("it is neither 2011 nor 2019")
}

// parseOutput takes "-" for standard output, which to the pipeline is no name.
func parseOutput(path string) (string, error) {
	if path == "-" {
		return "", nil
	}
	return notEmpty(path)
}

func gapFlag(gap *time.Duration) cli.Flag {
	return valueFlag(gap, "gap 10m", "the silence that ends a stage", parseGap)
}

func endedByFlag(endings *datatypes.Endings) cli.Flag {
	return valueFlag(endings, "ended_by LIST", "out of finish (default), fail, kill, lost; or any", spec.ParseEndings)
}

func rejectsFlag(path *string) cli.Flag {
	return valueFlag(path, "rejects FILE", "go on past bad rows, and list them here", notEmpty)
}
