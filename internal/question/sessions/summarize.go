package sessions

import (
	"math/big"
	"math/bits"
	"slices"
	"sort"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/spec"
)

// summarizer makes the rows of one user after another.
type summarizer struct {
	Question
	gap   datatypes.Micros
	stays job.Stays
}

// summarize passes over the jobs twice, to find the sessions and then to add up their values. So a job is unpacked
// into no more than its two times.
func (z *summarizer) summarize(state *job.State) (rows []summary) {
	z.stays.Read(state)
	var largest int64
	for i, load := range z.stays.Sessions(z.gap, z.Definition) {
		rows = append(rows, summary{Load: load, Session: int64(i + 1)})
		largest = max(largest, load.Count)
	}
	if z.Users {
		rows = []summary{{Load: z.stays.Whole(z.gap), Session: int64(len(rows)), Largest: largest}}
	}

	totals, at := make([]totals, len(rows)), 0
	room := z.stays.Room()
	for i := range rows {
		totals[i].calls, room = room[:0:rows[i].Count], room[rows[i].Count:]
	}
	for row := range state.Rows.All() {
		if !rows[at].holds(row.Time) {
			at = sort.Search(len(rows), func(i int) bool { return rows[i].Last >= row.Time })
		}
		totals[at].add(row.Numbers, z.Measures)
	}
	for i := range rows {
		totals[i].fill(&rows[i])
	}
	return rows
}

// totals adds up the jobs of one row.
type totals struct {
	waiting      int64
	calls        []int64
	wait, failed job.Sum
	cores, gpus  usage
	measures     []job.Sum
}

func (t *totals) add(numbers []cell.Number, measures []spec.Measure) {
	t.waiting += numbers[job.WaitingAt].Digits
	if call := numbers[job.CallAt]; call.Present && (len(t.calls) == 0 || t.calls[len(t.calls)-1] != call.Digits) {
		t.calls = append(t.calls, call.Digits)
	}
	addTo(&t.wait, spec.Mean, numbers[job.WaitAt])
	addTo(&t.failed, spec.Mean, numbers[job.FailedAt])
	t.cores.add(numbers[job.CoresAt], numbers[job.RunAt])
	t.gpus.add(numbers[job.GPUsAt], numbers[job.RunAt])
	if t.measures == nil {
		t.measures = make([]job.Sum, len(measures))
	}
	for i, m := range measures {
		addTo(&t.measures[i], m.Func, numbers[len(job.Life)+i])
	}
}

func addTo(sum *job.Sum, fn spec.Func, n cell.Number) {
	if n.Present {
		sum.AddValue(fn, n.Decimal())
	}
}

func (t *totals) fill(row *summary) {
	slices.Sort(t.calls)
	row.Waiting, row.Calls = t.waiting, int64(len(slices.Compact(t.calls)))
	row.Results = []job.Result{t.wait.Result(), t.failed.Result(), t.cores.hours(), t.gpus.hours()}
	for _, sum := range t.measures {
		row.Results = append(row.Results, sum.Result())
	}
}

// usage adds up cores or GPUs times microseconds, in 128 bits.
type usage struct {
	high, low uint64
	known     bool
}

func (u *usage) add(count, run cell.Number) {
	if !count.Present || !run.Present {
		return
	}
	high, low := bits.Mul64(uint64(count.Digits), uint64(job.Length(run)))
	low, carry := bits.Add64(u.low, low, 0)
	*u = usage{u.high + high + carry, low, true}
}

func (u usage) hours() job.Result {
	const hour, exactInFloat = 3600e6, 1 << 53
	hours := float64(u.low) / hour
	if u.high > 0 || u.low >= exactInFloat {
		total := new(big.Int).Lsh(new(big.Int).SetUint64(u.high), 64)
		hours, _ = new(big.Rat).SetFrac(total.Add(total, new(big.Int).SetUint64(u.low)), big.NewInt(hour)).Float64()
	}
	return job.Result{Present: u.known, Float: hours}
}
