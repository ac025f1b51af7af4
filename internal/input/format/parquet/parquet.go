// Package parquet is the Parquet format. Each row group is a part, and only the needed columns are fetched.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/jobstages/internal/spec"

	"github.com/dustin/go-humanize"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/format/parquet/columnar"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/store"
)

// Format is Parquet.
var Format = format.Format{Name: "Parquet", Binary: true, Open: open}

// remoteReadAhead keeps the requests to a bucket few, as each costs money and a round trip.
const remoteReadAhead = 4 * humanize.MiByte

// file is an open file with the meaning of its columns.
type file struct {
	*columnar.File
	layout *columns.Layout
	// needed holds the places of the columns to read.
	needed []int
}

func open(head *format.Head) (_ *format.Table, err error) {
	if !columnar.Is(head.Content.Head) {
		return nil, nil
	}
	stored, err := openRanges(head)
	if err != nil {
		return nil, err
	}
	release := func() { _ = stored.Close() } // Nothing was written.
	defer func() {
		if err != nil {
			release()
		}
	}()
	f := &file{}
	f.File, err = columnar.Open(sourceAt{stored}, stored.Size)
	if err != nil {
		return nil, explain(err)
	}
	if store.IsRemote(head.File.Path) {
		f.ReadAhead = remoteReadAhead
	}
	if err := f.findLayout(head); err != nil {
		return nil, err
	}
	t := &format.Table{Layout: f.layout, Close: release, Parts: []format.Part{}}
	next := int64(1)
	for i, count := range f.Groups() {
		if first := next; count > 0 {
			t.Parts = append(t.Parts, func(b *rows.Builder) *rows.LineError { return f.decodeGroup(b, i, first, count) })
		}
		next += count
	}
	return t, nil
}

// openRanges returns a file that can be read from its end, where Parquet keeps its index. For a pipe or an
// archive, that is a temporary copy.
func openRanges(head *format.Head) (store.Ranges, error) {
	if head.Content.Compression == "" {
		ranges, err := store.OpenRanges(head.Context, head.File.Path)
		if err == nil {
			head.Detach()
			return ranges, nil
		} else if !errors.Is(err, store.ErrSequential) {
			return ranges, head.Content.Explain(&unpack.SourceError{Cause: err})
		}
	}
	ranges, err := store.Spool(head.Content)
	if errors.Is(err, store.ErrSpool) {
		err = fmt.Errorf("is Parquet in a pipe or an archive, which is read from its end, and %w", err)
	} else if err != nil {
		err = head.Content.Explain(err)
	}
	return ranges, err
}

// sourceAt marks the errors of the disk or the network.
type sourceAt struct{ io.ReaderAt }

func (s sourceAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.ReaderAt.ReadAt(p, offset)
	if err != nil && n < len(p) {
		return n, &unpack.SourceError{Cause: err}
	}
	return n, nil
}

// explain words an error of package columnar as the rest of a sentence that starts with the file's name.
func explain(err error) error {
	if _, ok := errors.AsType[columnar.Unsupported](err); ok {
		return err
	}
	if _, ok := errors.AsType[*unpack.SourceError](err); ok {
		return fmt.Errorf("could not be read: %w", err)
	}
	if errors.Is(err, columnar.ErrNoFooter) {
		return fmt.Errorf("%w: %w, as after a broken download or while it is being written", unpack.ErrCutShort, err)
	}
	return fmt.Errorf("%w (Parquet: %w); fetch it again", unpack.ErrDamaged, err)
}

func (f *file) findLayout(head *format.Head) (err error) {
	titles := make([]string, len(f.Columns))
	for i, c := range f.Columns {
		titles[i] = c.Path
	}
	f.layout, err = head.Layout(titles)
	if err != nil {
		return err
	}
	f.layout.IsTyped = func(place int, _ []byte) bool { return place >= 0 && !f.Columns[place].IsText() }
	for _, i := range f.layout.Places() {
		c := &f.Columns[i]
		if r, hasRole := f.layout.RoleAt(i); hasRole && (!c.Readable() || c.IsTimeOfDay()) {
			return fmt.Errorf("has the %s in the column %q, which holds %s", r, c.Path, unreadable)
		}
		if c.Readable() {
			f.needed = append(f.needed, i)
		}
	}
	if err := f.findValues(); err != nil {
		return err
	}
	return f.findClock()
}

const unreadable = "lists, or a type that is not a number, a text or a timestamp"

// findValues has the columns that are wanted as text spelt as people would.
func (f *file) findValues() error {
	for i, wanted := range f.layout.Flags.Columns {
		source := &f.layout.Values[i]
		if source.Place < 0 || wanted.NameOf != 0 {
			continue
		}
		c := &f.Columns[source.Place]
		if !c.Readable() && !wanted.Optional {
			return fmt.Errorf("has the column %q, but it holds %s", c.Path, unreadable)
		}
		if respell := c.Respell(); respell != nil && wanted.Kind == columns.Text {
			*source = columns.DerivedText(func(texts [][]byte) []byte {
				if len(texts[0]) == 0 {
					return nil
				}
				return respell(texts[0])
			}, *source)
		}
	}
	return nil
}

// findClock lets the type of the time column say what its name and its values say in text.
func (f *file) findClock() error {
	place := f.layout.Roles[spec.Time].Place
	if place < 0 {
		f.layout.SeeTimes()
		return nil
	}
	if clock := &f.layout.Clock; f.Columns[place].IsDateTime() {
		clock.Calendar = clock.WithoutFormat() // A format is about text.
	}
	if unit := f.Columns[place].Duration; unit != 0 {
		if err := f.layout.SetUnit(strings.NewReplacer("1", "", "µ", "u").Replace(unit.String())); err != nil {
			return err
		}
	}
	samples, err := f.Sample(place)
	if err != nil {
		return explain(err)
	}
	f.layout.SeeTimes(samples...)
	return nil
}
