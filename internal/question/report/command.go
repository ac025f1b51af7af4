package report

import (
	"os"
	"slices"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
)

// inputFlags give another command the report's input or, with values, the part of it that has these
// values in the columns that the report is split by.
func (r report) inputFlags(values []string) spec.Flags {
	part := r.Spec
	part.Where = nil
	for i, value := range values {
		if column := r.Query.By[i]; column != spec.InputColumn {
			part.Where = append(part.Where, spec.TestFor(column, value))
		} else if at := slices.Index(r.Typed.TaskInputs, value); at >= 0 {
			part.TaskInputs = r.TaskInputs[at : at+1]
		}
	}
	return part.Flags().Only("trace", "slurm", "task_input", "job_input", "where")
}

// ruleFlags give another command the report's rules.
func (r report) ruleFlags() spec.Flags {
	return r.Flags().Without("trace", "slurm", "task_input", "job_input", "by", "measure", "top", "dates", "output", "rejects")
}

// explainCommand returns the command that explains a job, but for its input and the job.
func (r report) explainCommand() string {
	flags := r.ruleFlags()
	if r.Rejects != "" {
		// The same rows must be skipped, and the report's own list of them must stay.
		flags.Add("rejects", os.DevNull)
	}
	return "jobstages explain " + flags.String()
}

func (r report) isPiped() bool {
	return slices.ContainsFunc(r.Stats.Files, func(f input.Report) bool { return store.IsStream(f.Path) })
}
