package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/store"
)

// SampleLines is how many lines decide a file's layout, and so the most that a title may have.
const SampleLines = 100

// Head is the start of a file whose format is being looked for.
type Head struct {
	File    store.File
	Flags   *columns.Flags
	Folders []columns.Folder
	Schemas []Schema

	// Data is the first chunk of text with more than comments in it, and Lines are the first there that
	// are not blank. There is one at least.
	Data  []byte
	Lines []text.Line
	// Rewritten means that the text is what a format's Rewrite made of the file.
	Rewritten bool
	// Ahead returns some megabytes of the text that follows Data.
	Ahead func() ([]byte, error)
	// Record means that Data is a broker's record, and its only line a row that RecordKey took.
	Record bool

	// These are for a binary format.
	Context context.Context
	Content unpack.Content
	// Detach stops reading the Content, for a format that fetches parts of the file itself.
	Detach func()

	// end is the place after the Lines.
	end text.Line
}

// Sample reads the Data and the Lines. It returns their chunk, or nil if the file is blank.
func (h *Head) Sample(k *text.Chunker) (*text.Chunk, error) {
	// The chunk grows rather than end inside quotes, or after a few long lines.
	k.Cut = func(data []byte, _ bool) int {
		end := bytes.LastIndexByte(data, '\n') + 1
		isShort := bytes.Count(data, []byte{'\n'}) < SampleLines || bytes.Count(data[:end], []byte{'"'})%2 == 1
		if isShort && len(data) <= text.MaxRowBytes {
			return 0
		}
		return end
	}
	for {
		c, err := k.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil, nil
		case errors.Is(err, text.ErrLongRow):
			h.Data, h.Lines = c.Data, []text.Line{{Number: c.Line}}
			return nil, cmp.Or(h.Foreign(), h.errLong())
		case err != nil:
			return nil, err
		}
		h.sampleLines(c)
		if len(h.Lines) > 0 && (len(h.Rows()) > 0 || (k.AtEnd && h.end.Start == len(c.Data))) {
			return c, nil
		}
		// The last comment may be a header, so it is looked at again with what follows it.
		rest := h.end
		if len(h.Lines) > 1 {
			rest = h.Lines[len(h.Lines)-1]
		}
		k.Unread(c, rest)
	}
}

func (h *Head) sampleLines(c *text.Chunk) {
	h.Data, h.Lines, h.end = c.Data, nil, text.Line{Number: c.Line}
	// The comments at the top do not count, unless there is nothing else.
	comments := 0
	for rest := c.Data; len(rest) > 0 && comments < SampleLines && len(h.Lines) < comments+SampleLines; rest = c.Data[h.end.Start:] {
		length, _ := text.LongestRow(rest)
		l := h.end
		l.Text = rest[:length-1]
		if !l.IsBlank() {
			l.HasTime = h.Flags.ByPosition() && h.Flags.Maps(spec.Time) && l.HasTimeAt(h.Flags.Position(spec.Time)-1)
			if comments == len(h.Lines) && l.IsComment() {
				comments++
			}
			h.Lines = append(h.Lines, l)
		}
		h.end.Start += length
		h.end.Number += int64(bytes.Count(rest[:length], []byte{'\n'}))
	}
}

// Rows returns the Lines that are not comments.
func (h *Head) Rows() []text.Line {
	return slices.DeleteFunc(slices.Clone(h.Lines), text.Line.IsComment)
}

// After returns the line that follows Lines[i].
func (h *Head) After(i int) text.Line {
	if i+1 < len(h.Lines) {
		return h.Lines[i+1]
	}
	return h.end
}

// Below returns the Lines after Lines[i]. If there are none, as below a very wide header, it looks ahead for
// the next one, which then has only its Text.
func (h *Head) Below(i int) ([]text.Line, error) {
	if i+1 < len(h.Lines) || h.end.Start < len(h.Data) {
		return h.Lines[i+1:], nil
	}
	ahead, err := h.Ahead()
	for rest := ahead[:bytes.LastIndexByte(ahead, '\n')+1]; len(rest) > 0; {
		length, _ := text.LongestRow(rest)
		if next := (text.Line{Text: rest[:length-1]}); !next.IsBlank() {
			return []text.Line{next}, err
		}
		rest = rest[length:]
	}
	return nil, err
}

// start returns the first bytes that are not blank.
func (h *Head) start() []byte {
	data := h.Data[h.Lines[0].Start:]
	return text.Trim(data[:min(len(data), unpack.HeadBytes)])
}

// Header matches the titles of the file's columns with the flags.
func (h *Head) Header(titles []string) *columns.Header {
	return columns.NewHeader(titles, h.Folders, h.Flags)
}

// Layout returns that of a log whose columns have these titles.
func (h *Head) Layout(titles []string) (*columns.Layout, error) {
	if l, err := h.SchemaLayout(titles); l != nil || err != nil {
		return l, err
	}
	return h.EventLayout(h.Header(titles))
}

// EventLayout returns that of a log of events. A header that lacks a needed column is not one that we know.
func (h *Head) EventLayout(header *columns.Header) (*columns.Layout, error) {
	l, err := header.Layout(h.File.Name)
	if _, missing := header.Missing(); missing {
		return nil, unpack.Foreign(err)
	}
	return l, err
}

// HasSchema reports whether one of the Schemas knows the titles, if only to refuse them.
func (h *Head) HasSchema(titles []string) bool {
	l, err := h.SchemaLayout(titles)
	return l != nil || err != nil
}

// SchemaLayout is [Head.Layout] if one of the Schemas knows the titles, and otherwise returns nil.
func (h *Head) SchemaLayout(titles []string) (*columns.Layout, error) {
	for _, schema := range h.Schemas {
		if l, err := schema(h, titles); l != nil || err != nil {
			return l, err
		}
	}
	return nil, nil
}
