package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/jobstages/internal/input/columnar"
	"example.com/jobstages/internal/store"
)

// parquet is the Parquet format. Each row group is a part, and only the wanted columns are fetched.
type parquet struct{}

// remoteReadAhead keeps the requests to a bucket few, as each costs money and a round trip.
const remoteReadAhead = 4 * humanize.MiByte

func (parquet) open(f *file) (*layout, parts, error) {
	stored, err := f.parquetBytes()
	if stored == nil || err != nil {
		return nil, nil, err
	}
	f.later(func() { _ = stored.Close() })
	p := &parquetFile{}
	if p.File, err = columnar.Open(sourceAt{stored}, stored.Size); err != nil {
		return nil, nil, explainParquet(err)
	}
	if store.IsRemote(f.Path) {
		p.ReadAhead = remoteReadAhead
	}
	if err := p.findLayout(f); err != nil {
		return nil, nil, err
	}
	return p.layout, func(share func(part) bool) error {
		groups, first := p.Groups(), int64(1)
		for group, rows := range groups {
			start := first
			if first += rows; rows > 0 && !share(func(d *decoder) *lineError { return p.decodeGroup(d, group, start, rows) }) {
				break
			}
			// Most bytes are never read, so each group stands for its share of them.
			if n := int64(len(groups)); !stored.spooled && f.opts.Progress != nil {
				f.opts.Progress(stored.Size*int64(group+1)/n - stored.Size*int64(group)/n)
			}
		}
		return nil
	}, nil
}

// parquetBytes is a file that can be read from its end, where Parquet keeps its index.
type parquetBytes struct {
	store.Ranges
	// spooled means that it is a temporary copy, of a pipe or of what an archive holds.
	spooled bool
}

// parquetBytes returns nil for a file of another format.
func (f *file) parquetBytes() (*parquetBytes, error) {
	content := text{Reader: f.stored, compression: compressionOf(f.head)}
	switch {
	case columnar.Is(f.head):
		ranges, err := store.OpenRanges(f.ctx, f.Path)
		if err == nil {
			f.release()
			return &parquetBytes{Ranges: ranges}, nil
		} else if !errors.Is(err, store.ErrSequential) {
			return nil, content.explain(&sourceError{err})
		}
	case content.compression == "" || !f.packsParquet(content.compression):
		return nil, nil
	default:
		var err error
		if content.Reader, err = f.unpacker.decompress(content.compression, 0, bufio.NewReader(f.stored)); err != nil {
			return nil, content.explain(err)
		}
	}
	ranges, err := store.Spool(content)
	if errors.Is(err, store.ErrSpool) {
		return nil, fmt.Errorf("is Parquet in a pipe or an archive, which is read from its end, and %w", err)
	} else if err != nil {
		return nil, content.explain(err)
	}
	return &parquetBytes{ranges, true}, nil
}

// packsParquet looks at the first bytes inside an archive, and leaves f.stored at its start.
func (f *file) packsParquet(compression string) bool {
	// The inflater works 64 kB ahead unless its input ends, and that work would be done twice for each file.
	const mostlyEnough = 1 << 10
	head, err := f.unpackedHead(compression, mostlyEnough)
	if err != nil {
		head, err = f.unpackedHead(compression, math.MaxInt64)
	}
	return err == nil && columnar.Is(head)
}

// unpackedHead returns the first bytes inside an archive from at most so many stored ones, which it puts back.
func (f *file) unpackedHead(compression string, most int64) ([]byte, error) {
	var seen bytes.Buffer
	head := make([]byte, headBytes)
	unpacked, err := f.unpacker.decompress(compression, 0, bufio.NewReader(io.TeeReader(io.LimitReader(f.stored, most), &seen)))
	if err == nil {
		_, err = io.ReadFull(unpacked, head)
	}
	if _, failed := errors.AsType[*sourceError](err); failed {
		f.stored = failedReader{err}
	}
	f.stored = io.MultiReader(&seen, f.stored)
	return head, err
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

// release ends the download that showed the file's first bytes.
func (f *file) release() {
	if s, ok := f.stored.(*source); ok {
		if open, ok := s.stored.(io.Closer); ok {
			_ = open.Close()
		}
	}
}

// sourceAt marks the errors of the disk or the network.
type sourceAt struct{ io.ReaderAt }

func (s sourceAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.ReaderAt.ReadAt(p, offset)
	if err != nil && n < len(p) {
		return n, &sourceError{err}
	}
	return n, nil
}

// explainParquet words an error of package columnar as the rest of a sentence that starts with the file's name.
func explainParquet(err error) error {
	if _, ok := errors.AsType[columnar.Unsupported](err); ok {
		return err
	}
	if _, ok := errors.AsType[*sourceError](err); ok {
		return fmt.Errorf("could not be read: %w", err)
	}
	if errors.Is(err, columnar.ErrNoFooter) {
		return fmt.Errorf("%w: %w, as after a broken download or while it is being written", ErrCutShort, err)
	}
	return fmt.Errorf("%w (Parquet: %w); fetch it again", ErrDamaged, err)
}

// parquetFile is an open file with the meaning of its columns.
type parquetFile struct {
	*columnar.File
	layout *layout
	// wanted holds the positions of the columns to read.
	wanted []int
}

func (p *parquetFile) findLayout(f *file) (err error) {
	titles := make([]string, len(p.Columns))
	for i, c := range p.Columns {
		titles[i] = c.Path
	}
	if p.layout, err = f.layoutOf("Parquet", titles); err != nil {
		return err
	}
	l := p.layout
	l.rowWord = "row"
	for i, c := range l.columns {
		switch readable := p.Columns[i].Readable(); {
		case !readable && c.inRow():
			return fmt.Errorf("has the %s in the column %q, which holds lists, or a type that is not a number, a text or a timestamp",
				columnTitles[c], titles[i])
		case c == colTask && f.opts.SkipTask && f.opts.Table == Tasks && !l.lends(c) && p.AllWhole(i):
			// No row could be bad for it, either.
		case readable && l.wants(c):
			p.wanted = append(p.wanted, i)
		}
	}
	if i := slices.Index(l.columns, colTime); i >= 0 {
		return p.findClock(i, f.told)
	}
	l.seeTimes()
	return nil
}

// lends reports whether another role takes its value from the column of c.
func (l *layout) lends(c column) bool {
	return slices.ContainsFunc(l.borrowed, func(b borrowedValue) bool { return b.from == c })
}

// findClock lets the type of the time column say what its name and its values say in text.
func (p *parquetFile) findClock(position int, told *settings) error {
	l, c := p.layout, &p.Columns[position]
	if c.Duration != 0 {
		unit := strings.NewReplacer("1", "", "µ", "u").Replace(c.Duration.String())
		if told.timeUnit != "" && told.timeUnit != unit {
			return fmt.Errorf("has the time column %q, in %s, but `TimeUnit` is %s", c.Path, unit, told.timeUnit)
		}
		l.clock = clockIn(unit, told.zone)
	}
	samples, err := p.Sample(position)
	if err != nil {
		return explainParquet(err)
	}
	l.seeTimes(samples...)
	return nil
}
