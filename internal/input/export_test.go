package input

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

// MaxRejects and MinShareBytes are for the tests of the limits.
const MaxRejects = maxRejects

var MinShareBytes = &minShareBytes

// spareUnpacker saves thousands of readings their own buffers.
var spareUnpacker unpack.Unpacker

// ReadStream reads a file named f on one goroutine. With rowByRow, no format has a scanner.
func ReadStream(t testing.TB, stored io.Reader, o Options, rowByRow bool, sink func(*rows.Block)) (Report, error) {
	g, err := newGroup(o, 1)
	testenv.Must(t, err)
	g.formats = slices.Clone(formats)
	for i, f := range formats {
		g.formats[i].Open = func(head *format.Head) (*format.Table, error) {
			table, err := f.Open(head)
			if table != nil && rowByRow {
				newDecoder := table.NewDecoder
				table.NewDecoder = func(b *rows.Builder) format.Decoder {
					d := newDecoder(b)
					d.Scanner = nil
					return d
				}
			}
			return table, err
		}
	}
	w := g.newWorker(t.Context(), sink)
	w.unpacker = spareUnpacker
	defer func() { spareUnpacker = w.unpacker }()
	return w.readStream(piece{File: store.File{Name: "f"}}, stored)
}

// OpenChunk returns the first chunk of content, its decoder, and a function that decodes it.
func OpenChunk(t testing.TB, content []byte, o Options) (*text.Chunk, format.Decoder, func()) {
	content = slices.Grow(content, text.Lookahead)
	c := &text.Chunk{Data: content[:bytes.LastIndexByte(content[:min(len(content), text.ChunkBytes)], '\n')+1], Line: 1}
	o.Only = columns.TypesOf(datatypes.Submit)
	g, err := newGroup(o, 1)
	testenv.Must(t, err)
	w, r := g.newWorker(t.Context(), nil), &reading{}
	testenv.Must(t, w.open(r, bytes.NewReader(c.Data)))
	c.Data = c.Data[r.table.First.Start:]
	w.builder.Start(r.table.Layout)
	decoder := r.table.NewDecoder(w.builder)
	return c, decoder, func() {
		w.builder.Clear()
		if err := decoder.Decode(w.builder, c); err != nil || w.builder.Rows == 0 {
			t.Fatalf("%d rows, %v", w.builder.Rows, err)
		}
	}
}
