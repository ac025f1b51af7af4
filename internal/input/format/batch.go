package format

import (
	"bytes"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/sdk/fault"
)

// BatchLayout is [columns.NewBatchLayout] for this file.
func (h *Head) BatchLayout(titles []string, s columns.Scheduler) (*columns.Layout, error) {
	return columns.NewBatchLayout(titles, h.Folders, h.Flags, s)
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
