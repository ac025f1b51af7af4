package watch

import (
	"cmp"
	"context"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/stream/source"
)

// Dedup has forgotten the rows that are out of range. When a file brings such rows, only the marks can tell those that
// were read before, in a copy or an earlier export, from those that are late.

// maxSearched bounds the rows that are held to find the new ones among them.
const maxSearched = 1 << 20

// fileRow is a row with its number in its file, from 0.
type fileRow struct {
	number int64
	time   datatypes.Micros
	job    datatypes.JobID
	hash   uint32
}

// eachRow visits all the rows of a file.
func (f *feed) eachRow(ctx context.Context, file *file, visit func(fileRow)) {
	var number int64
	f.skim(ctx, file, true, func(b *rows.Block) {
		for row, t := range b.Times {
			visit(fileRow{number, t, b.Jobs[row], rowHash(b, row)})
			number++
		}
	})
}

// readBefore returns a test of whether an earlier reading had a row of the file, or nil if none can have.
func (f *feed) readBefore(ctx context.Context, poll *source.Poll, file *file) func(number int64, t datatypes.Micros) bool {
	sameStart, previous := f.forerunners(file)
	if sameStart == nil && previous.rows == 0 {
		return nil
	}
	changes := newChanges(previous)
	var prefixes []mark
	var sum uint32
	f.eachRow(ctx, file, func(r fileRow) {
		sum += r.hash
		for ; len(sameStart) > 0 && sameStart[0].rows == r.number+1; sameStart = sameStart[1:] {
			if m := sameStart[0]; m.sum == sum || m.unsummed {
				prefixes = append(prefixes, m)
			}
		}
		changes.add(r)
	})
	if !slices.Contains(prefixes, previous) { // Otherwise it has only grown.
		f.settle(ctx, poll, file, changes)
	}
	return func(number int64, t datatypes.Micros) bool {
		return slices.ContainsFunc(prefixes, func(m mark) bool { return number < m.rows && (m.until == 0 || t < m.until) }) ||
			changes.isOld(number, t)
	}
}

// forerunners returns the marks with the file's first row, shortest first, and the one that is most likely of
// an earlier version of it. Each export may have a name of its own, so the latest rows are a hint too.
func (f *feed) forerunners(file *file) (sameStart []mark, previous mark) {
	var best int64
	for m := range f.marks.all {
		isOwn := file.tailed && m == f.marks.byFile[file.pathHash]
		if isOwn || m.rows == 0 || m.last < file.earliest {
			continue
		}
		if m.firstRow == file.firstRow {
			sameStart = append(sameStart, m)
		}
		likeness := 2*wire.Bool(m.firstRow == file.firstRow) + wire.Bool(m.readAt == file.pathHash)
		isLikelier := likeness > best || likeness == best && (likeness > 0 || m.digest != "" && m.last >= previous.last)
		if isLikelier && m.until == 0 {
			previous, best = m, likeness
		}
	}
	slices.SortFunc(sameStart, func(a, b mark) int { return cmp.Compare(a.rows, b.rows) })
	return sameStart, previous
}

// changes compares a file with an earlier version, period by period.
type changes struct {
	earlier  mark
	was, now *digest
	// old holds the periods whose rows were read before, but for those that are added.
	old, added map[int64]bool
}

func newChanges(earlier mark) *changes {
	was := decodeDigest(earlier.digest)
	if earlier.digest == "" { // All is one period.
		was = &digest{shift: 63, periods: map[int64]*tally{0: {earlier.rows, earlier.sum}}}
	}
	return &changes{earlier, was, &digest{shift: was.shift, periods: map[int64]*tally{}}, map[int64]bool{}, map[int64]bool{}}
}

// covers reports whether the earlier version had rows in the period of t, and both before and after t.
func (c *changes) covers(t datatypes.Micros) bool {
	return t.InTrace() && t >= c.earlier.first && t <= c.earlier.last && c.was.periods[c.was.keyOf(t)] != nil
}

func (c *changes) add(r fileRow) {
	if c.covers(r.time) {
		c.now.add(r.time, r.hash)
	}
}

func (c *changes) isOld(number int64, t datatypes.Micros) bool {
	return c.covers(t) && c.old[c.was.keyOf(t)] && !c.added[number]
}

// settle decides on each period that is too old to count. Where it cannot tell the new rows, all are late.
func (f *feed) settle(ctx context.Context, poll *source.Poll, file *file, c *changes) {
	// Another file at the same path, as after a rotation, has nothing in common with the one before.
	same := 0
	for key, now := range c.now.periods {
		same += int(wire.Bool(*now == *c.was.periods[key]))
	}
	isVersion := file.firstRow == c.earlier.firstRow || same > 0 && file.pathHash == c.earlier.readAt || same > 1 && 2*same > len(c.now.periods)
	grown := map[int64][]fileRow{}
	var searched, thinned int64
	for key, now := range c.now.periods {
		switch was := c.was.periods[key]; {
		case key > c.was.keyOf(poll.Oldest()-1):
		case *now == *was:
			c.old[key] = true
		case now.rows < was.rows && isVersion: // An export of the last so many days loses rows all the time.
			c.old[key] = true
			thinned += now.rows
		case now.rows > was.rows && searched+now.rows <= maxSearched:
			grown[key] = make([]fileRow, 0, now.rows)
			searched += now.rows
		}
	}
	if len(grown) > 0 {
		f.eachRow(ctx, file, func(r fileRow) {
			if key := c.was.keyOf(r.time); c.covers(r.time) && grown[key] != nil {
				grown[key] = append(grown[key], r)
			}
		})
	}
	for key, all := range grown {
		was, now := c.was.periods[key], c.now.periods[key]
		for _, r := range findAdded(all, tally{now.rows - was.rows, now.sum - was.sum}) {
			c.old[key], c.added[r.number] = true, true
		}
	}

	var mixed int64
	for key, now := range c.now.periods {
		if isVersion && !c.old[key] && key <= c.was.keyOf(poll.Oldest()-1) {
			mixed += now.rows
		}
	}
	if mixed > 0 {
		poll.Warnf("%s is a new export, and its new rows cannot be told from the old ones around them; up to %d rows are taken for late, though some were counted before", file.Name, mixed)
	}
	if thinned > 0 {
		poll.Warnf("%s is a new export that lacks some old rows; the %d around them are taken to have been read before", file.Name, thinned)
	}
}

// findAdded returns the rows that make up a tally, if they stand together in the file or within their job.
func findAdded(all []fileRow, added tally) []fileRow {
	n := int(added.rows)
	if n >= len(all) { // The file has changed again.
		return nil
	}
	for range 2 {
		var sum uint32
		ring := append(slices.Clip(all), all[:n]...)
		for i, r := range ring {
			sum += r.hash
			if i >= n {
				sum -= ring[i-n].hash
			}
			if i+1 >= n && sum == added.sum {
				return ring[i+1-n : i+1]
			}
		}
		slices.SortStableFunc(all, func(a, b fileRow) int { return cmp.Compare(a.job, b.job) })
	}
	return nil
}
