package main

import (
	"context"
	"errors"
	"flag"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/sample"
	"example.com/jobstages/internal/runners/submit"
	"example.com/jobstages/pipeline"
)

// batchJob runs a job once its flags are parsed.
type batchJob func(context.Context, pipeline.Config) (*datatypes.Summary, error)

// batchCommand is a command that reads a trace once, and writes one output.
type batchCommand struct {
	help string
	// flags defines the flags that not all batch commands have.
	flags func(fs *flag.FlagSet, c *pipeline.Config) batchJob
	// prose means that the output is no table, and so has no lines to count.
	prose bool
	// page means that the output is not for a terminal.
	page bool
	// demo means that the input is the embedded sample.
	demo bool
}

var batchCommands = map[string]batchCommand{
	"run": {help: mainHelp, flags: func(fs *flag.FlagSet, c *pipeline.Config) batchJob {
		durationFlag(fs, "gap", &c.Gap)
		fs.StringVar(&c.Format, "format", "", "")
		return pipeline.Run
	}},
	"stages": {help: stagesHelp, flags: func(fs *flag.FlagSet, c *pipeline.Config) batchJob {
		durationFlag(fs, "gap", &c.Gap)
		fs.StringVar(&c.Format, "format", "", "")
		return pipeline.RunStages
	}},
	"sweep":   {help: sweepHelp, flags: sweepFlags},
	"explain": {help: explainHelp, flags: explainFlags, prose: true},
	"report": {help: reportHelp, prose: true, page: true, flags: func(fs *flag.FlagSet, c *pipeline.Config) batchJob {
		durationFlag(fs, "gap", &c.Gap)
		return pipeline.RunReport
	}},
}

// runDemo runs a batch command, by default the main job, on the sample.
func runDemo(ctx context.Context, con console, args []string) error {
	b := batchCommands["run"]
	if len(args) > 0 {
		if named, ok := batchCommands[args[0]]; ok {
			b, args = named, args[1:]
		}
	}
	b.demo, b.help = true, demoHelp
	return b.run(ctx, con, args)
}

func (b batchCommand) run(ctx context.Context, con console, args []string) (err error) {
	started := time.Now()
	c := pipeline.Config{Writer: con.out}
	fs := newFlagSet()
	if b.demo {
		c.TaskInputs, c.JobInputs = []string{sample.Tasks}, []string{sample.Jobs}
	} else {
		listFlag(fs, "task_input", &c.TaskInputs)
		listFlag(fs, "job_input", &c.JobInputs)
		pathFlag(fs, "trace", &c.Trace)
		yearFlag(fs, &c.TraceYear)
	}
	pathFlag(fs, "output", &c.Output)
	pathFlag(fs, "rejects", &c.Rejects)
	endedByFlag(fs, &c.EndedBy)
	fs.BoolVar(&c.Dedup, "dedup", false, "")
	quiet, verbose := fs.Bool("quiet", false, ""), fs.Bool("verbose", false, "")
	profiles := addProfileFlags(fs)
	addRunnerFlags(fs, &c.Runner)
	job := b.flags(fs, &c)
	if err := parseFlags(con, fs, args, b.help); err != nil {
		return err
	}
	if c.Output == "-" {
		c.Output = ""
	}

	if b.page && c.Output == "" && isTerminal(con.out) {
		return wrongCallf("the report is an HTML page; name a file for it with --output")
	}

	submit.SetVerbose(*verbose)
	tuneCollector()
	stopProfiles, err := profiles.start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopProfiles()) }()
	if !*quiet {
		c.Runner.Notes = con.err
	}
	bar := newProgressBar(con, !*quiet && !*verbose)
	c.Progress, c.Writer = bar.update, bar.before(con.out)
	summary, err := job(ctx, c)
	bar.remove()
	if err != nil || summary == nil {
		return err
	}
	for _, warning := range summary.Warnings {
		con.notef("jobstages: warning: %s\n", printable(warning))
	}
	if !*quiet {
		con.notef("%s", describe(summary, c, b.prose, time.Since(started)))
	}
	return nil
}
