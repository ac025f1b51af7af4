package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/stream/source"
)

// summary stands for the rows that have been read of a file, so that they are known again under any name and in
// any format. Its hashes are part of the stored format.
type summary struct {
	// firstRow is a hash of the first row's identity.
	firstRow int64
	// rows counts them, and their times go from first to last.
	rows        int64
	first, last datatypes.Micros
	// sum is that of the rows' hashes, unless a release that kept none has read some and left them unsummed.
	sum      uint32
	unsummed bool
	// digest is an encoded [digest], or empty if that was given up.
	digest string
}

func firstRowOf(b *rows.Block) int64 { return hashOf(fmt.Sprint(source.Event(nil, b.Event(0)))) }

// rowHash covers a row's identity.
func rowHash(b *rows.Block, row int) uint32 {
	mix := func(h uint64, value int64) uint64 {
		h = (h ^ uint64(value)) * 0x9e3779b97f4a7c15
		return h ^ h>>32
	}
	return uint32(mix(mix(mix(mix(1, int64(b.Times[row])), int64(b.Jobs[row])), b.Tasks[row]), int64(b.Types[row])))
}

// summer adds further rows to a summary.
type summer struct {
	summary summary
	digest  *digest
}

func (s summary) resume() *summer {
	if s.rows > 0 && s.digest == "" {
		return &summer{summary: s}
	}
	return &summer{s, decodeDigest(s.digest)}
}

func (sr *summer) add(b *rows.Block) {
	s := &sr.summary
	if s.rows == 0 {
		s.firstRow = firstRowOf(b)
	}
	s.rows += int64(b.Len())
	for row, t := range b.Times {
		hash := rowHash(b, row)
		s.sum += hash
		if !t.InTrace() {
			continue
		}
		s.first, s.last = min(cmp.Or(s.first, t), t), max(s.last, t)
		if sr.digest != nil {
			sr.digest.add(t, hash)
		}
	}
}

func (sr *summer) finish() summary {
	if sr.digest != nil {
		sr.summary.digest = sr.digest.encode()
	}
	return sr.summary
}

// maxPeriods bounds a digest, which takes some 8 bytes for each.
const maxPeriods = 256

// digest sums up rows by their times, in periods of 2^shift µs, which grow as needed.
type digest struct {
	shift   int64
	periods map[int64]*tally
	// recent is the period of the last row, which most often is that of the next.
	recent    *tally
	recentKey int64
}

// tally counts rows, and sums their hashes.
type tally struct {
	rows int64
	sum  uint32
}

func (d *digest) keyOf(t datatypes.Micros) int64 { return int64(t) >> d.shift }

func (d *digest) add(t datatypes.Micros, hash uint32) {
	if key := d.keyOf(t); d.recent == nil || key != d.recentKey {
		d.recent, d.recentKey = d.period(key), key
	}
	d.recent.rows++
	d.recent.sum += hash
	for len(d.periods) > maxPeriods {
		d.coarsen()
	}
}

func (d *digest) period(key int64) *tally {
	p := d.periods[key]
	if p == nil {
		p = &tally{}
		d.periods[key] = p
	}
	return p
}

func (d *digest) coarsen() {
	fine := d.periods
	*d = digest{shift: d.shift + 1, periods: make(map[int64]*tally, len(fine))}
	for key, half := range fine {
		p := d.period(key >> 1)
		p.rows += half.rows
		p.sum += half.sum
	}
}

func (d *digest) encode() string {
	var b wire.Buffer
	b.Put(d.shift)
	var previous int64
	for _, key := range slices.Sorted(maps.Keys(d.periods)) {
		b.Put(key-previous, d.periods[key].rows, int64(int32(d.periods[key].sum)))
		previous = key
	}
	return string(b.Data)
}

func decodeDigest(encoded string) *digest {
	b := wire.Buffer{Data: []byte(encoded)}
	d := &digest{shift: b.Next() & 63, periods: map[int64]*tally{}}
	for key := int64(0); len(b.Data) > 0; {
		key += b.Next()
		d.periods[key] = &tally{b.Next(), uint32(b.Next())}
	}
	return d
}
