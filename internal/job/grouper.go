package job

import (
	"cmp"
	"slices"
)

// Grouper brings the records of each job together, in less time than sorting takes. Its zero value is empty.
type Grouper struct {
	jobs    index
	records []linkedRecord
	// latest has, for each of the jobs, the index of its last record.
	latest []int
	parts  []Record
}

type linkedRecord struct {
	Record
	// previous is the index of the same job's record before this one, or -1.
	previous int
}

// Add takes the records of p, and shares its memory.
func (g *Grouper) Add(p Packed) {
	for r := range p.Records {
		job, isNew := g.jobs.add(Key{ID: r.ID})
		if isNew {
			g.latest = append(g.latest, -1)
		}
		g.records = append(g.records, linkedRecord{r, g.latest[job]})
		g.latest[job] = len(g.records) - 1
	}
}

// Jobs yields the records of each job, sorted by group. They are valid until the next.
func (g *Grouper) Jobs(yield func([]Record) bool) {
	for _, i := range g.latest {
		var anyGroup int64
		for g.parts = g.parts[:0]; i >= 0; i = g.records[i].previous {
			g.parts = append(g.parts, g.records[i].Record)
			anyGroup |= g.records[i].Group
		}
		slices.Reverse(g.parts) // Spans merge fastest in the order of time.
		if anyGroup != 0 {
			slices.SortFunc(g.parts, func(a, b Record) int { return cmp.Compare(a.Group, b.Group) })
		}
		if !yield(g.parts) {
			return
		}
	}
}

// Reset empties the grouper, and keeps its buffers.
func (g *Grouper) Reset() {
	g.jobs.reset()
	clear(g.records) // They point into elements.
	g.records, g.latest = g.records[:0], g.latest[:0]
}
