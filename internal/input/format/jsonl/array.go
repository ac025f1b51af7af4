package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
)

var (
	arrayStart    = regexp.MustCompile(`^\s*\[\s*(\{|\]\s*(\[|$))`)
	envelopeStart = regexp.MustCompile(`^\s*\{\s*"(jobs|meta|errors|warnings|last_backfill|last_update)"`)
	jobsArray     = regexp.MustCompile(`"jobs"\s*:\s*\[`)
	// envelopeKeys are those at the top of sacct --json and squeue --json. An object with any other is a row of JSON Lines.
	envelopeKeys = []string{"jobs", "meta", "errors", "warnings", "last_backfill", "last_update"}
)

// rewriteArray makes JSON Lines of an array of objects, and of the array "jobs" that sacct --json writes.
func rewriteArray(c *unpack.Content) bool {
	start := text.SkipMark(c.Head)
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
	object := text.SkipMark(ahead)
	if inEnvelope && !isEnvelope(object) {
		return false
	}
	_, _ = in.Discard(len(ahead) - len(object)) // Peek has buffered them.
	source := &jsonSource{content: in}
	c.Reader = &arrayReader{source: source, in: jsontext.NewDecoder(source, lenient...), inEnvelope: inEnvelope}
	return true
}

// IsSlurms reports whether text that was rewritten, and started so, is what a command of Slurm writes with --json.
func IsSlurms(start []byte) bool { return envelopeStart.Match(text.SkipMark(start)) }

func isEnvelope(start []byte) bool {
	for key := range members(start) {
		if !slices.Contains(envelopeKeys, string(key)) {
			return false
		}
	}
	return jobsArray.Match(start)
}

// arrayReader puts each element of an array on a line of its own: the line where it starts, unless an earlier
// one has taken that. Several documents may follow each other, as the pages of an API do.
type arrayReader struct {
	source     *jsonSource
	in         *jsontext.Decoder
	inEnvelope bool

	// job is room for one without its steps.
	job          []byte
	out          bytes.Buffer
	linesWritten int
	err          error
}

func (r *arrayReader) Read(p []byte) (int, error) {
	for r.out.Len() < len(p) && r.err == nil {
		r.source.pending = 0
		if err := r.step(); err != nil {
			r.err = r.explain(err)
		}
	}
	if r.out.Len() == 0 {
		return 0, r.err
	}
	return r.out.Read(p)
}

// step takes a bracket, a member of the envelope or an element.
func (r *arrayReader) step() (err error) {
	opener, elementDepth := jsontext.KindBeginArray, 1
	if r.inEnvelope {
		opener, elementDepth = jsontext.KindBeginObject, 2
	}
	switch kind, depth := r.in.PeekKind(), r.in.StackDepth(); {
	case depth == 0 && kind != opener && kind != jsontext.KindInvalid:
		_, _ = r.in.ReadToken() // That leads to its line.
		return errSyntax
	case depth == 0, kind == ']', kind == '}':
		_, err = r.in.ReadToken()
		return err
	case depth < elementDepth:
		return r.findJobs()
	case r.inEnvelope && kind == '{':
		return r.copyJob()
	}
	element, err := r.in.ReadValue()
	if err != nil {
		return err
	}
	return r.writeLine(element, r.linesRead()-bytes.Count(element, []byte{'\n'}))
}

// findJobs enters a member of the envelope if it is the array of jobs, and otherwise passes over it.
func (r *arrayReader) findJobs() error {
	key, err := r.in.ReadToken()
	switch {
	case err != nil:
		return err
	case key.String() != "jobs" || r.in.PeekKind() != '[':
		return r.skip()
	}
	_, err = r.in.ReadToken()
	return err
}

// copyJob leaves out a job's steps, which can exceed a row's limit.
func (r *arrayReader) copyJob() error {
	_, err := r.in.ReadToken()
	job, line := append(r.job[:0], '{'), r.linesRead()
	for err == nil && r.in.PeekKind() != '}' {
		job, err = r.copyMember(job)
	}
	if err == nil {
		_, err = r.in.ReadToken()
	}
	if err != nil {
		return err
	}
	r.job = append(bytes.TrimSuffix(job, []byte{','}), '}')
	return r.writeLine(r.job, line)
}

func (r *arrayReader) copyMember(job []byte) ([]byte, error) {
	key, err := r.in.ReadValue()
	if err != nil {
		return nil, err
	}
	if string(key) == `"steps"` {
		return job, r.skip()
	}
	job = append(append(job, key...), ':')
	value, err := r.in.ReadValue()
	return append(append(job, value...), ','), err
}

// skip passes over a value of any length. It does not count towards an element's limit, as none of it is kept.
func (r *arrayReader) skip() error {
	depth, pending := r.in.StackDepth(), r.source.pending
	for {
		if _, err := r.in.ReadToken(); err != nil || r.in.StackDepth() == depth {
			return err
		}
		r.source.pending = pending
	}
}

// writeLine writes an element that came after so many line ends.
func (r *arrayReader) writeLine(element jsontext.Value, linesBefore int) (err error) {
	for ; r.linesWritten < linesBefore; r.linesWritten++ {
		r.out.WriteByte('\n')
	}
	if bytes.IndexByte(element, '\n') >= 0 || bytes.IndexByte(element, '\r') >= 0 {
		element, err = jsontext.AppendFormat(r.out.AvailableBuffer(), element, compact...)
	}
	r.out.Write(element)
	r.out.WriteByte('\n')
	r.linesWritten++
	return err
}

// compact changes no string.
var compact = append(slices.Clip(lenient), jsontext.PreserveRawStrings(true))

// linesRead counts the line ends up to the end of the latest token.
func (r *arrayReader) linesRead() int {
	return r.source.lines - bytes.Count(r.in.UnreadBuffer(), []byte{'\n'})
}

func (r *arrayReader) explain(err error) error {
	switch {
	case r.source.err != nil:
		return r.source.err
	case errors.Is(err, io.EOF):
		return io.EOF
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: its JSON ends before the closing bracket, as after a broken download", unpack.ErrCutShort)
	}
	line := r.linesRead() + 1
	if at, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		unread := r.in.UnreadBuffer()
		line += bytes.Count(unread[:min(max(int(at.ByteOffset-r.in.InputOffset()), 0), len(unread))], []byte{'\n'})
	}
	return fmt.Errorf("%w: its JSON is malformed at line %d", unpack.ErrDamaged, line)
}

// jsonSource counts the lines that a decoder has fetched, and bounds what it holds, as it has no limit itself.
type jsonSource struct {
	content io.Reader
	// pending counts the bytes fetched for the current element.
	lines, pending int
	// err is a failure to read, which the decoder would put in words of its own.
	err error
}

func (s *jsonSource) Read(p []byte) (int, error) {
	// Indentation can make an element many times as long as its row. A short read keeps lines cheap to count.
	const maxElementBytes, maxReadBytes = 16 * text.MaxRowBytes, 4096
	if s.pending > maxElementBytes {
		s.err = fmt.Errorf("%w: its JSON has a value of over %d MiB at line %d", unpack.ErrDamaged, maxElementBytes>>20, s.lines+1)
		return 0, s.err
	}
	n, err := s.content.Read(p[:min(len(p), maxReadBytes)])
	s.lines += bytes.Count(p[:n], []byte{'\n'})
	s.pending += n
	if n == 0 && err != io.EOF {
		s.err = err
	}
	return n, err
}
