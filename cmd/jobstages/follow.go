package main

import (
	"context"
	"errors"
	"flag"
	"time"

	"example.com/jobstages/internal/runners/submit"
	"example.com/jobstages/pipeline"
)

const followHelp = `Runs the main job as a stream, over files that keep arriving.

Usage:    jobstages follow FLAGS
Example:  jobstages follow --trace incoming --output results

` + inputHelp + `  --output DIR         the folder for results-*.txt and _status.json
  --gap 10m            the silence that ends a stage
  --ended_by LIST      out of finish (default), fail, kill, lost
  --dedup_range 24h    how far behind a row may be, to count or be a repeat
  --forget_after 840h  how long, in trace time, a silent job is remembered
  --settle 1s          how long a file must stay unchanged before it is read
  --stop_when_idle D   after this long with no new file, flush and exit
  --rejects FILE       go on past bad rows, and list them here
  --runner NAME        prism (default), or flink for long runs; see help flags
  --quiet, --verbose   warnings only; Beam's log as well

A job gets a further line when its count grows; its largest is its result.
Ctrl-C writes what is pending. Started again, follow adds no line twice.
`

const prismWarning = "Prism listens on every network interface, takes jobs from anyone who can reach it, " +
	"and keeps no checkpoints; for long runs or shared networks, use --runner flink"

func runFollow(ctx context.Context, con console, args []string) (err error) {
	c := pipeline.FollowConfig{Runner: pipeline.Runner{Name: "prism"}}
	fs := followFlags(&c)
	quiet, verbose := fs.Bool("quiet", false, ""), fs.Bool("verbose", false, "")
	profiles := addProfileFlags(fs)
	if err := parseFlags(con, fs, args, followHelp); err != nil {
		return err
	}
	if c.Output == "-" {
		c.Output = ""
	}
	if err := c.Check(); err != nil {
		return err
	}

	submit.SetVerbose(*verbose)
	stopProfiles, err := profiles.start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopProfiles()) }()
	line := &statusLine{con: con, quiet: *quiet, terminal: isTerminal(con.err) && !*verbose}
	if c.OnStatus = line.show; !*quiet {
		c.Runner.Notes = writerFunc(line.interject)
	}
	if c.Runner.Name == "prism" && c.Runner.Endpoint == "" {
		con.notef("jobstages: warning: %s\n", prismWarning)
	}
	defer context.AfterFunc(ctx, func() { line.say("stopping; interrupt again to quit at once") })()

	status, err := pipeline.Follow(ctx, c)
	line.finish(status)
	return err
}

func followFlags(c *pipeline.FollowConfig) *flag.FlagSet {
	fs := newFlagSet()
	listFlag(fs, "task_input", &c.TaskInputs)
	listFlag(fs, "job_input", &c.JobInputs)
	pathFlag(fs, "trace", &c.Trace)
	yearFlag(fs, &c.TraceYear)
	pathFlag(fs, "output", &c.Output)
	pathFlag(fs, "rejects", &c.Rejects)
	endedByFlag(fs, &c.EndedBy)
	durationFlag(fs, "gap", &c.Gap)
	durationFlag(fs, "forget_after", &c.ForgetAfter)
	waitFlag(fs, "dedup_range", &c.DedupRange)
	waitFlag(fs, "settle", &c.Settle)
	waitFlag(fs, "stop_when_idle", &c.StopWhenIdle)
	fs.Func("format", "", func(value string) error {
		if value != "tuple" {
			return errors.New("follow writes only tuple")
		}
		return nil
	})
	fs.BoolFunc("dedup", "", func(value string) error {
		if value != "true" {
			return errors.New("follow always drops repeats")
		}
		return nil
	})
	addRunnerFlags(fs, &c.Runner)
	return fs
}

// waitFlag is a [durationFlag] that also takes zero. To the config that would mean the default, so
// it becomes the shortest duration there is.
func waitFlag(fs *flag.FlagSet, name string, d *time.Duration) {
	fs.Func(name, "", func(value string) (err error) {
		if parsed, err := time.ParseDuration(value); err == nil && parsed == 0 {
			*d = time.Nanosecond
			return nil
		}
		*d, err = parseDuration(value)
		return err
	})
}
