package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"example.com/jobstages/internal/input/unpack"
)

const byteOrderMark = "\uFEFF"

var (
	arrayStart    = regexp.MustCompile(`^\s*\[\s*(\{|\]\s*(\[|$))`)
	envelopeStart = regexp.MustCompile(`^\s*\{\s*"(jobs|meta|errors|warnings)"`)
	jobsArray     = regexp.MustCompile(`"jobs"\s*:\s*\[`)
	// envelopeKeys are those at the top of sacct --json. An object with any other is a row of JSON Lines.
	envelopeKeys = []string{"jobs", "meta", "errors", "warnings"}
)

// rewriteArray makes JSON Lines of an array of objects, and of the array "jobs" that sacct --json writes.
func rewriteArray(c *unpack.Content) bool {
	// Head is not yet decoded, if it is UTF-16.
	start := bytes.TrimLeft(bytes.ReplaceAll(c.Head, []byte{0}, nil), byteOrderMark+"\xfe\xff")
	inEnvelope := envelopeStart.Match(start)
	if !inEnvelope && !arrayStart.Match(start) {
		return false
	}
	in := bufio.NewReaderSize(c.Reader, 64<<10)
	ahead, err := in.Peek(in.Size())
	c.Reader = in
	if err != nil && !errors.Is(err, io.EOF) {
		c.Reader = &arrayReader{err: err}
		return true
	}
	object := bytes.TrimPrefix(ahead, []byte(byteOrderMark))
	if inEnvelope && !isEnvelope(object) {
		return false
	}
	_, _ = in.Discard(len(ahead) - len(object)) // Peek has buffered them.
	c.Reader = &arrayReader{in: in, inEnvelope: inEnvelope}
	return true
}

func isEnvelope(start []byte) bool {
	for key := range members(start) {
		if !slices.Contains(envelopeKeys, string(key)) {
			return false
		}
	}
	return jobsArray.Match(start)
}

// arrayReader puts each element of an array on a line of its own: the line where it starts, unless an earlier
// one has taken that. It follows only strings and brackets, and leaves each element's syntax to the decoder.
// Several documents may follow each other, as the pages of an API do.
type arrayReader struct {
	in         *bufio.Reader
	inEnvelope bool
	out        bytes.Buffer
	err        error

	linesRead, linesWritten int64
	// depth counts the open brackets. arrayDepth is that of the elements, and stepsDepth that of a job's
	// steps, which are left out since they can exceed a row's limit. Each is 0 outside its array.
	depth, arrayDepth, stepsDepth int
	inElement, inString, escaped  bool
	// key is the start of the latest string, with its closing quote.
	key []byte
	// previous is the latest byte written.
	previous byte
}

func (r *arrayReader) Read(p []byte) (int, error) {
	for r.out.Len() == 0 && r.err == nil {
		r.err = r.convert(p)
	}
	if r.out.Len() == 0 {
		return 0, r.err
	}
	return r.out.Read(p)
}

// convert reads more of the input, into scratch, and writes its rows.
func (r *arrayReader) convert(scratch []byte) error {
	n, err := r.in.Read(scratch)
	out := r.out.AvailableBuffer()
	for _, c := range scratch[:n] {
		var ok bool
		if r.inString {
			out, ok = r.stringByte(out, c)
		} else {
			out, ok = r.otherByte(out, c)
		}
		if !ok {
			return fmt.Errorf("%w: its JSON is malformed at line %d", unpack.ErrDamaged, r.linesRead+1)
		}
	}
	r.out.Write(out)
	if errors.Is(err, io.EOF) && r.depth > 0 {
		return fmt.Errorf("%w: its JSON ends before the closing bracket, as after a broken download", unpack.ErrCutShort)
	}
	return err
}

func (r *arrayReader) stringByte(out []byte, c byte) (_ []byte, ok bool) {
	r.inString = r.escaped || c != '"'
	r.escaped = !r.escaped && c == '\\'
	if len(r.key) < len(`steps"`) {
		r.key = append(r.key, c)
	}
	return r.keep(out, c), c != '\n' && c != '\r'
}

func (r *arrayReader) otherByte(out []byte, c byte) (_ []byte, ok bool) {
	betweenElements := r.depth == r.arrayDepth && r.depth > 0
	switch {
	case c == ' ' || c == '\n' || c == '\r' || c == '\t':
		if c == '\n' {
			r.linesRead++
		}
		if r.previous != ' ' {
			out = r.keep(out, ' ')
		}
		return out, true
	case r.depth == 0:
		r.depth = 1
		if r.inEnvelope {
			return out, c == '{'
		}
		r.arrayDepth = 1
		return out, c == '['
	case betweenElements && (c == ',' || c == ']'):
		if c == ']' {
			r.depth, r.arrayDepth = r.depth-1, 0
		}
		return r.endElement(out), true
	case betweenElements && (c == '}' || c == '#'): // The decoder would pass over a # as a comment.
		return out, false
	case betweenElements && !r.inElement:
		out = r.startElement(out)
	}
	if (c == ']' || c == '}') && r.depth == r.stepsDepth {
		r.stepsDepth = 0
	}
	out = r.keep(out, c)
	switch c {
	case '"':
		r.inString, r.key = true, r.key[:0]
	case ']', '}':
		r.depth--
	case '{':
		r.depth++
	case '[':
		r.openArray()
	}
	return out, true
}

func (r *arrayReader) openArray() {
	r.depth++
	switch {
	case !r.inEnvelope:
	case r.depth == 2 && string(r.key) == `jobs"`:
		r.arrayDepth = r.depth
	case r.depth == 4 && r.inElement && string(r.key) == `steps"`:
		r.stepsDepth = r.depth
	}
}

func (r *arrayReader) keep(out []byte, c byte) []byte {
	if !r.inElement || r.stepsDepth > 0 {
		return out
	}
	r.previous = c
	return append(out, c)
}

func (r *arrayReader) startElement(out []byte) []byte {
	r.inElement = true
	for ; r.linesWritten < r.linesRead; r.linesWritten++ {
		out = append(out, '\n')
	}
	return out
}

func (r *arrayReader) endElement(out []byte) []byte {
	if !r.inElement {
		return out
	}
	r.inElement = false
	r.linesWritten++
	return append(out, '\n')
}
