package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/store"
)

// defaultSpillAt bounds a reading goroutine's fold table at some tens of megabytes.
const defaultSpillAt = 1 << 18

// plan is a checked Config with its inputs listed and its outputs tried, ready to become a graph.
type plan struct {
	Config
	read   batch.Read
	target publish.Target
	// bytes is the stored size of the input.
	bytes int64
}

func newPlan(ctx context.Context, c Config) (*plan, error) {
	p := &plan{
		Config: c,
		read:   batch.Read{Year: c.TraceYear, KeepGoing: c.Rejects != "", SpillAt: cmp.Or(c.spillAt, defaultSpillAt)},
		target: publish.Target{Output: store.Abs(c.Output), Rejects: store.Abs(c.Rejects)},
	}
	if p.read.Spread = c.Runner.Can().Spread; p.read.Spread {
		// A cluster runs a reader for each core. Two goroutines still inflate and scan side by side.
		p.read.Threads = 2
	}
	tasks, err := p.list(ctx, input.Tasks, c.TaskInputs)
	if err != nil {
		return nil, err
	}
	jobs, err := p.list(ctx, input.Jobs, c.JobInputs)
	if err != nil {
		return nil, err
	}
	p.read.Tasks, p.read.Jobs = p.group(tasks), p.group(jobs)
	return p, p.tryOutputs(ctx, slices.Concat(tasks, jobs))
}

func (p *plan) list(ctx context.Context, table input.Table, patterns []string) ([]store.File, error) {
	if p.Trace != "" {
		var err error
		if patterns, err = findTable(ctx, p.Trace, table); err != nil {
			return nil, err
		}
	}
	listing, err := store.List(ctx, patterns...)
	if err != nil {
		return nil, err
	}
	for _, f := range listing.Files {
		p.bytes += f.Size
	}
	p.target.Warnings = append(p.target.Warnings, listing.Doubts(table.String())...)
	return listing.Files, nil
}

// findTable returns the files and folders of one table in a trace's folder.
func findTable(ctx context.Context, dir string, table input.Table) ([]string, error) {
	var found []string
	for _, prefix := range table.Prefixes() {
		entries, err := store.Entries(ctx, dir, prefix)
		if err != nil {
			return nil, err
		}
		found = append(found, entries...)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has no file or folder whose name starts with %s", dir, strings.Join(table.Prefixes(), " or "))
	}
	return found, nil
}

// group divides files among the readers. The direct runner has one thread, so one reader takes them all
// and uses every core. On a cluster, neighbours stay together, as they fold best.
func (p *plan) group(files []store.File) [][]store.File {
	const mostBytes, groupsPerWorker = 64 << 20, 8
	if p.filesPerGroup > 0 {
		return slices.Collect(slices.Chunk(files, p.filesPerGroup))
	}
	if !p.read.Spread {
		return [][]store.File{files}
	}
	mostFiles := max(1, len(files)/(groupsPerWorker*cmp.Or(p.Runner.Parallelism, 8)))
	var groups [][]store.File
	for len(files) > 0 {
		n, bytes := 1, files[0].Size
		for ; n < min(len(files), mostFiles) && bytes+files[n].Size <= mostBytes; n++ {
			bytes += files[n].Size
		}
		groups, files = append(groups, files[:n]), files[n:]
	}
	return groups
}

// tryOutputs refuses now what would otherwise fail, or do harm, after all the reading.
func (p *plan) tryOutputs(ctx context.Context, inputs []store.File) error {
	if p.Output != "" && p.Rejects != "" && !store.IsStream(p.Output) && store.Same(p.Output, p.Rejects) {
		return fmt.Errorf("cannot write %s: it is also the output", p.Rejects)
	}
	for _, output := range []string{p.Output, p.Rejects} {
		if output == "" {
			continue
		}
		if !store.IsStream(output) && slices.ContainsFunc(inputs, func(f store.File) bool { return store.Same(f.Path, output) }) {
			return fmt.Errorf("cannot write %s: it is one of the inputs", output)
		}
		if err := store.CheckWritable(ctx, output); err != nil {
			return err
		}
	}
	return nil
}
