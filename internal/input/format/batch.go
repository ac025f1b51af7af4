package format

import (
	"bytes"
	"slices"
	"strconv"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/sdk/fault"
)

// BatchLayout returns that of a batch system's log. With the error about a missing column, it still
// returns the layout.
func (h *Head) BatchLayout(titles []string, s columns.Scheduler) (*columns.Layout, error) {
	l := columns.NewBatchLayout(titles, h.Folders, h.Flags, s)
	if r, missing := l.Missing(); missing {
		return l, l.ErrMissing(r)
	}
	return l, nil
}

// WithKeys adds to the titles of JSON objects the keys that only some objects have, so that the first need not.
func (h *Head) WithKeys(titles []string, keys ...string) []string {
	titles = slices.Clone(titles)
	for _, key := range keys {
		if slices.ContainsFunc(h.Lines, text.Line.IsObject) && !slices.Contains(titles, key) {
			titles = append(titles, key)
		}
	}
	return titles
}

// LineFormat returns the format of a batch system's log that has no header, and is known by any of its first
// lines. A user who maps a column of types has some other log.
func LineFormat(name string, isRecord func(line []byte) bool, open func(*Head) (*Table, error)) Format {
	return Format{
		Name: name, Batch: true,
		Open: func(h *Head) (*Table, error) {
			for _, line := range h.Lines {
				if isRecord(text.Trim(line.Text)) && !h.Flags.Maps(spec.Type) {
					return open(h)
				}
			}
			return nil, nil
		},
		RecordKey: func(key, data []byte, flags *columns.Flags) ([]byte, bool) {
			return key, !flags.Maps(spec.Type) && isRecord(text.Trim(data[:bytes.IndexByte(data, '\n')]))
		},
	}
}

// ErrNoSubmitTime is for a record whose submit time is the log's mark for one that is not known.
func ErrNoSubmitTime(mark string) error {
	return fault.Errorf("the submit time is %s, which means that it is not known", mark)
}

// maxMembers bounds the jobs that a run's arrays stand for, since a few bytes can name billions.
const maxMembers = 5_000_000

// Indexes are some of a job array's: First, and then every Step up to Last.
type Indexes struct{ First, Last, Step int64 }

// AddMembers takes a record that stands for several members of a job array. Each gets the name that the
// scheduler would give it: its index between before and after.
func AddMembers(l *columns.Layout, out columns.Output, cells [][]byte, before, after string, members []Indexes) error {
	var count int64
	for _, m := range members {
		count += (m.Last-m.First)/m.Step + 1
	}
	if l.Flags.Expanded.Add(count) > maxMembers {
		return rows.Fatalf("the input's job arrays that have not run hold more than %d tasks, which is the limit", maxMembers)
	}
	name := []byte(before)
	for _, m := range members {
		for index := m.First; index <= m.Last; index += m.Step {
			name = append(strconv.AppendInt(name[:len(before)], index, 10), after...)
			if err := out.Add(cells, name); err != nil {
				return err
			}
		}
	}
	return nil
}
