package history

import (
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
)

// shards is the number of keys in the join. It is enough to spread a cluster's work, and few enough that
// Beam's cost for each key is lost in the noise.
const shards = 256

// Bundle is many jobs in one element. Before the join, each holds only a part of what is known of it.
type Bundle struct {
	Jobs []Job
}

// Bundler sorts jobs into bundles by shard. Its zero value is empty.
type Bundler struct {
	bundles [shards][]Job
	size    int
}

// Add takes a part of a job, and flushes if much is held.
func (b *Bundler) Add(job Job, emit func(shard int64, b Bundle)) {
	const mostSize = 1 << 17
	// IDs often share their low bits, so they are mixed first.
	shard := uint64(job.ID) * 0x9e3779b97f4a7c15 >> 32 % shards
	b.bundles[shard] = append(b.bundles[shard], job)
	if b.size += 1 + len(job.Spans) + len(job.Tasks); b.size >= mostSize {
		b.Flush(emit)
	}
}

// Flush emits all that is held.
func (b *Bundler) Flush(emit func(shard int64, b Bundle)) {
	for shard, jobs := range b.bundles {
		if len(jobs) > 0 {
			emit(int64(shard), Bundle{jobs})
		}
	}
	*b = Bundler{}
}

// Assemble puts the parts of each job together, unmerged, in the order of the IDs. It reorders parts,
// and shares no memory with their spans and marks.
func Assemble(parts []Job, yield func(Job)) {
	slices.SortFunc(parts, func(a, b Job) int { return cmp.Compare(a.ID, b.ID) })
	for len(parts) > 0 {
		job := Job{ID: parts[0].ID}
		for ; len(parts) > 0 && parts[0].ID == job.ID; parts = parts[1:] {
			job.Append(parts[0].Runs)
			job.Marks = append(job.Marks, parts[0].Marks...)
		}
		yield(job)
	}
}

// Counts pairs jobs with numbers of SUBMITs.
type Counts struct {
	Results []datatypes.Result
}
