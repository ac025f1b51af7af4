package input

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"example.com/jobstages/internal/store"
)

// textFile is what the text formats share of a [file]. The first that asks for the sample unpacks it.
type textFile struct {
	// unpacker and chunker come with their buffers from the worker's previous file.
	unpacker *unpacker
	chunker  chunker
	start    *sample
}

// sample returns the start of the file's text. It has no lines if the file is blank.
func (f *file) sample() (*sample, error) {
	if f.start != nil {
		return f.start, nil
	}
	t, err := f.unpacker.open(f.Name, f.stored)
	if err != nil {
		return nil, err
	}
	k := &f.chunker
	k.text, k.line = t, 1
	for {
		c, err := k.next()
		if errors.Is(err, io.EOF) {
			f.start = &sample{}
			return f.start, nil
		} else if long, ok := errors.AsType[*lineError](err); ok && long.line == 1 {
			return nil, cmp.Or(f.oneDocument(), err)
		} else if err != nil {
			return nil, err
		}
		s := newSample(c, f.told)
		if len(s.lines) > 0 && (!s.onlyComments() || (k.eof && s.end.start == len(c.data))) {
			f.start = s
			return s, refuseForm(foreignText(s.text()))
		}
		// The last comment may be a header, so it is looked at again with what follows it.
		rest := s.end
		if len(s.lines) > 1 {
			rest = s.lines[len(s.lines)-1]
		}
		k.unread(c.data[rest.start:], rest.number)
		chunks.Put(c)
	}
}

// oneDocument looks again at a file whose first line is too long, and names it if it is one JSON value.
func (f *file) oneDocument() error {
	if f.Size == 0 {
		return nil // A pipe cannot be read again.
	}
	stored, err := store.Open(f.ctx, f.Path)
	if err != nil {
		return nil
	}
	defer func() { _ = stored.Close() }()
	t, err := new(unpacker).open(f.Name, stored)
	if err != nil {
		return nil
	}
	start, _ := io.ReadAll(io.LimitReader(t, peekBytes))
	if start = trimLine(start); jsonFrame.Match(start) {
		return errJSONFrame
	}
	return foreignText(start)
}

// chunksFrom cuts the text into parts, from the sample's line first on. The delimiter is 0 unless a
// quoted cell may hold line ends.
func (f *file) chunksFrom(first line, delimiter byte, decode func(d *decoder, c *chunk) *lineError) parts {
	return func(share func(part) bool) error {
		k := &f.chunker
		k.delimiter = delimiter
		k.unread(f.start.chunk.data[first.start:], first.number)
		chunks.Put(f.start.chunk)
		for {
			c, err := k.next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if !share(func(d *decoder) *lineError {
				defer chunks.Put(c)
				return decode(d, c)
			}) {
				return nil
			}
		}
	}
}

// blame returns the damage to the file's archive if there is any, and otherwise err. Damage shows first
// as a bad row, which would be the wrong thing to report, so it reads on to the checksum. It gives up
// on a huge file rather than keep the user waiting.
func (f *file) blame(err error) error {
	const mostBytes = 512 << 20
	k := &f.chunker
	if k.text.compression == "" || k.eof {
		return err
	}
	var damage error
	if _, err := io.CopyN(io.Discard, k.text, mostBytes); err != nil && !errors.Is(err, io.EOF) {
		damage = k.text.explain(err)
	}
	return cmp.Or(damage, err)
}

// eachLine decodes the chunks of a format that has one row to a line. decode takes a line without its
// "\n", or returns what is wrong with it.
func eachLine(decode func(d *decoder, text []byte) error) func(*decoder, *chunk) *lineError {
	return func(d *decoder, c *chunk) *lineError {
		number := c.line
		for text := range bytes.Lines(c.data) {
			text = text[:len(text)-1]
			if cause := decode(d, text); cause != nil {
				if err := d.refuse(number, text, cause); err != nil {
					return err
				}
			}
			number++
		}
		return nil
	}
}
