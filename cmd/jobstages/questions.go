package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/pipeline"
)

// question is what sets one batch command apart from the others.
type question struct {
	name, usage, more, example string
	call                       *batchCall
	flags                      []cli.Flag
	run                        func(context.Context, pipeline.Config) (*datatypes.Summary, error)
	// prose means that the output is no table, and so has no lines to count.
	prose bool
	// page means that the output is not for a terminal.
	page bool
	// ofBatchLog means that the command takes a scheduler's logs as its arguments, and writes for people on a terminal.
	ofBatchLog bool
}

var questions = []func(*batchCall) question{askLargest, askSessions, askUsers, askStages, askJobs, askSubmits, askSweep, askExplain, askReport}

func tableFlag(c *batchCall) cli.Flag {
	return textFlag(&c.Format, "format NAME", "csv (default), jsonl, parquet or table")
}

func topFlag(c *batchCall) cli.Flag {
	return valueFlag(&c.Top, "top N", "only the N rows with the most SUBMITs, the most first", parseCount)
}

func datesFlag(c *batchCall) cli.Flag {
	return switchFlag(&c.Dates, "dates", "write times as dates, in --time_zone")
}

// listFlags are those of the commands that list stages or jobs.
func listFlags(c *batchCall) []cli.Flag {
	return []cli.Flag{
		gapFlag(&c.Gap), tableFlag(c), byFlag(&c.By), topFlag(c), datesFlag(c), measureFlag(c),
	}
}

func measureFlag(c *batchCall) cli.Flag {
	return funcFlag("measure NAME=F(C)", "add a sum, min, max, mean, median or p95: w=p95(wait_s)", appendTo(&c.Measures))
}

func askSessions(c *batchCall) question {
	return question{
		name: "sessions", usage: "Lists the sessions in a scheduler's log, the floods first", example: "--slurm",
		flags: sessionFlags(c), call: c, ofBatchLog: true, run: pipeline.RunSessions,
	}
}

func askUsers(c *batchCall) question {
	return question{
		name: "users", usage: "Lists the users in a scheduler's log: peaks, waits and hours", example: "accounting/ --by month --sort gpu_hours",
		flags: sessionFlags(c), call: c, ofBatchLog: true, run: pipeline.RunUsers,
	}
}

func sessionFlags(c *batchCall) []cli.Flag {
	return []cli.Flag{
		valueFlag(&c.Gap, "gap 10m", "the silence that ends a session", parseGap),
		valueFlag(&c.Definition, "definition NAME", "silence after: arrival (default), last or max end", notEmpty),
		funcFlag("by COLUMN", "apart for each value, as of queue, account or month", appendTo(&c.By)),
		measureFlag(c),
		valueFlag(&c.Sort, "sort COLUMN", "the highest first (default: peak_jobs)", notEmpty),
		valueFlag(&c.Top, "top N", "only the first N rows", parseCount),
		textFlag(&c.Format, "format NAME", "table (on a terminal), csv, jsonl or parquet"),
		&cli.BoolFlag{Name: "dates", Hidden: true, Destination: &c.Dates, Local: true}, // A log with dates gets them anyway.
	}
}

func askLargest(c *batchCall) question {
	return question{
		name: "run", usage: "Finds the largest stage of each finished job (the default)", example: "--output result.txt",
		flags: []cli.Flag{
			gapFlag(&c.Gap), byFlag(&c.By), topFlag(c),
			textFlag(&c.Format, "format NAME", "tuple (default; csv for named jobs), csv, jsonl or parquet"),
			valueFlag((*string)(&c.Plan), "plan NAME", "folded (default), or literal: the textbook graph, slower", notEmpty),
		},
		call: c, run: pipeline.Run,
	}
}

func askStages(c *batchCall) question {
	return question{
		name: "stages", usage: "Lists every stage of every selected job: its times and size", example: "--output stages.csv",
		flags: append(listFlags(c), switchFlag(&c.Detail, "detail", "add new_tasks: the tasks first submitted in the stage")),
		call:  c, run: pipeline.RunStages,
	}
}

func askJobs(c *batchCall) question {
	return question{
		name: "jobs", usage: "Lists each selected job: its user, times, outcome and stages", example: "--ended_by any",
		flags: listFlags(c),
		call:  c, run: pipeline.RunJobs,
	}
}

func askSubmits(c *batchCall) question {
	var keep []string
	addColumns := func(list string) error {
		columns, err := csv.NewReader(strings.NewReader(list)).Read()
		if err != nil {
			return errors.New("it is not a list of columns, separated by commas")
		}
		for _, column := range columns {
			keep = append(keep, strings.TrimSpace(column))
		}
		return nil
	}
	return question{
		name: "submits", usage: "Lists each SUBMIT with its stage", example: "--keep priority",
		more: "Columns: job_id,task,time_us,stage,stage_submits,pause_us",
		flags: []cli.Flag{
			gapFlag(&c.Gap), tableFlag(c), byFlag(&c.By), datesFlag(c), funcFlag("keep LIST", "add these columns of the input", addColumns),
		},
		call: c, run: func(ctx context.Context, c pipeline.Config) (*datatypes.Summary, error) {
			return pipeline.RunSubmits(ctx, c, keep...)
		},
	}
}

func askSweep(c *batchCall) question {
	var gaps []time.Duration
	addGaps := func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			gap, err := parseGap(strings.TrimSpace(text))
			if err != nil {
				return fmt.Errorf("%q: %w", text, err)
			}
			gaps = append(gaps, gap)
		}
		return nil
	}
	return question{
		name: "sweep", usage: "Runs the main job for several gaps in one read", example: "--gaps 1m,10m,1h",
		more: "Columns: gap_us,job_id,stages,submits (of the largest stage)",
		flags: []cli.Flag{
			funcFlag("gaps LIST", "durations, separated by commas", addGaps), tableFlag(c), byFlag(&c.By),
			switchFlag(&c.Summary, "summary", "one row for each gap: gap_us,jobs,stages,changed"),
		},
		call: c, run: func(ctx context.Context, c pipeline.Config) (*datatypes.Summary, error) {
			return pipeline.RunSweep(ctx, c, gaps...)
		},
	}
}

func askExplain(c *batchCall) question {
	var job string
	return question{
		name: "explain", usage: "Shows one job's stages and events, and why it has a line or none", example: "--job 6251812952",
		flags: []cli.Flag{valueFlag(&job, "job ID", "the job's ID, or its name where jobs have names", notEmpty), gapFlag(&c.Gap)},
		call:  c, prose: true, run: func(ctx context.Context, c pipeline.Config) (*datatypes.Summary, error) {
			if job == "" {
				return nil, fault.Configf("explain needs --job, the ID or name of a job")
			}
			return pipeline.RunExplain(ctx, c, job)
		},
	}
}

func askReport(c *batchCall) question {
	var charts string
	return question{
		name: "report", usage: "Writes one HTML page of charts, which works offline", example: "--output report.html",
		flags: []cli.Flag{
			gapFlag(&c.Gap),
			funcFlag("by COLUMN", "draw each value as a group: any column, input or outcome", appendTo(&c.By)),
			valueFlag(&charts, "charts DIR", "also write each chart's data there, as CSV", notEmpty),
		},
		call: c, prose: true, page: true, run: func(ctx context.Context, c pipeline.Config) (*datatypes.Summary, error) {
			return pipeline.RunReportWithCharts(ctx, c, charts)
		},
	}
}
