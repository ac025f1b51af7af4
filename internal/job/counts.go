package job

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[Counts](), encodeCounts, decodeCounts)
}

// Counts pairs jobs with the sizes of stages. Jobs with no SUBMIT are only counted.
type Counts struct {
	Results       []Count
	WithoutSubmit int64
}

// Count is the number of SUBMITs in a stage.
type Count struct {
	Key
	Submits int64
}

// Add takes in o. Once it is large, it drops all but each job's highest count before it grows, so its
// size follows the number of jobs and not that of stages.
func (c *Counts) Add(o Counts) {
	const large = 1 << 17
	if n := len(c.Results) + len(o.Results); n > large && n > cap(c.Results) {
		c.KeepHighest()
		c.Results = slices.Grow(c.Results, len(c.Results)+len(o.Results))
	}
	c.Results = append(roomFor(c.Results, len(o.Results)), o.Results...)
	c.WithoutSubmit += o.WithoutSubmit
}

// KeepHighest leaves each job's highest count, sorted by job.
func (c *Counts) KeepHighest() {
	slices.SortFunc(c.Results, func(a, b Count) int {
		if a.Key != b.Key {
			return a.Compare(b.Key)
		}
		return cmp.Compare(b.Submits, a.Submits)
	})
	c.Results = slices.CompactFunc(c.Results, func(a, b Count) bool { return a.Key == b.Key })
}

func encodeCounts(c Counts) []byte {
	var b wire.Buffer
	b.Put(c.WithoutSubmit)
	for _, r := range c.Results {
		b.Put(int64(r.ID), r.Group, r.Submits)
	}
	return b.Data
}

func decodeCounts(data []byte) (c Counts, err error) {
	b := wire.Buffer{Data: data}
	c.WithoutSubmit = b.Next()
	for len(b.Data) > 0 {
		c.Results = append(c.Results, Count{Key{datatypes.JobID(b.Next()), b.Next()}, b.Next()})
	}
	return c, b.Err()
}

// Largest returns the size of each job's largest stage. The jobs must be normalized.
func (p Packed) Largest() Counts {
	const usualBytes = 20
	c := Counts{Results: make([]Count, 0, len(p.Data)/usualBytes), WithoutSubmit: p.WithoutSubmit}
	for state := range p.All() {
		if len(state.Spans) == 0 {
			c.WithoutSubmit++
		} else {
			c.Results = append(c.Results, Count{state.Key(), MostSubmits(state.Spans)})
		}
	}
	return c
}
