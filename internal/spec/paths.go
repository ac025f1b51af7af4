package spec

import (
	"slices"

	"example.com/jobstages/internal/paths"
	"example.com/jobstages/internal/sdk/fault"
)

// Paths names what a run reads and writes. Each is local, or an address such as gs:// or kafka://.
type Paths struct {
	// Trace is a folder that holds both tables, and takes the place of TaskInputs and JobInputs.
	Trace                 string   `json:",omitempty"`
	TaskInputs, JobInputs []string `json:",omitempty"`
	// Slurm takes the place of all three. Once it has been asked, the TaskInputs hold its answers.
	Slurm bool `json:",omitempty"`
	// Output is a file, or a folder. Rejects lists the bad rows, which then do not end the run.
	Output, Rejects string `json:",omitempty"`
}

// Inputs returns those of one table. With a Trace there are none.
func (p Paths) Inputs(table Table) []string {
	if table == Jobs {
		return p.JobInputs
	}
	return p.TaskInputs
}

// NamesJobTable reports whether there is a place to look for job events.
func (p Paths) NamesJobTable() bool { return p.Trace != "" || len(p.JobInputs) > 0 }

// RequireInput refuses paths among which there is no task table.
func (p Paths) RequireInput() error {
	if p.Trace == "" && len(p.TaskInputs) == 0 && !p.Slurm {
		return fault.Configf("both {task_input} and {job_input} are needed, or {trace} for a folder with both tables")
	}
	return nil
}

func (p Paths) checkPaths() error {
	switch inputs := slices.Concat(p.TaskInputs, p.JobInputs); {
	case p.Trace != "" && len(inputs) > 0:
		return fault.Errorf("{trace} names both tables, so it cannot go with {task_input} or {job_input}")
	case p.Slurm && (p.Trace != "" || len(inputs) > 0):
		return fault.Errorf("{slurm} takes the place of the inputs, so it cannot go with one")
	case slices.Contains(inputs, ""):
		return fault.Errorf("an input's name is empty")
	case p.Rejects != "" && p.Rejects == p.Output:
		return fault.Errorf("{rejects} and {output} name the same file")
	}
	return nil
}

// checkStandardInput is for the paths as they were typed.
func (p Paths) checkStandardInput() error {
	if slices.Contains(p.TaskInputs, paths.StandardInput) && slices.Contains(p.JobInputs, paths.StandardInput) {
		return fault.Errorf("standard input can be read only once, so {task_input} and {job_input} cannot both be -")
	}
	return nil
}

func (p Paths) absolute() Paths {
	each := func(names []string) (all []string) {
		for _, path := range names {
			if path == paths.StandardInput {
				path = paths.StandardInputFile
			}
			all = append(all, paths.Abs(path))
		}
		return all
	}
	return Paths{
		Trace: paths.Abs(p.Trace), Slurm: p.Slurm, TaskInputs: each(p.TaskInputs), JobInputs: each(p.JobInputs),
		Output: paths.Abs(p.Output), Rejects: paths.Abs(p.Rejects),
	}
}
