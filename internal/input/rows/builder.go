package rows

import (
	"slices"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// Builder fills a block with the rows that one goroutine decodes. It keeps its buffers from file to file.
type Builder struct {
	// Layout is that of the rows that come next. [Builder.Use] sets it.
	Layout *columns.Layout
	// Flush delivers what has been found so far, and reports whether to go on. A format calls it if it makes
	// very many rows at once.
	Flush func() bool
	// Cells is room for a format to cut a row in.
	Cells [][]byte
	// Place is that of the last row.
	Place batchjob.Place
	Block Block
	Findings

	flags *columns.Flags
	times timeReader
	// types and jobs remember what the texts of those roles came to.
	types, jobs memo
	values      valueReader
	records     recordReader
	// single holds the row that is being added, and told what its format knows of it.
	single singleRow
	told   columns.Told
	// plain is room for a number that is spelt anew.
	plain [32]byte
	// selected is room for the rules' selection of rows.
	selected [MaxRows]uint16
	// tallies is indexed by a row's type.
	tallies [16]tally
}

// Findings is what a [Builder] has seen since it was cleared, besides the rows that it delivers.
type Findings struct {
	Counts
	// Outside counts the good rows outside the range of times. Its span takes in theirs.
	Outside Counts
	// Marks is keyed by the name of a column of numbers.
	Marks   Marks
	Rejects []Reject
	// FirstReject is the error that the first of the Rejects would have been.
	FirstReject *LineError
	// PassedOver counts, by what they are, the good rows that are no events.
	PassedOver map[string]int64
	Warnings   []fault.Message
	// NewNames holds each job's name at least once in a file.
	NewNames []NamedJob
}

// NewBuilder returns one for the layouts that are made with these flags.
func NewBuilder(flags *columns.Flags, flush func() bool) *Builder {
	asked := len(flags.Columns) - len(flags.Where)
	return &Builder{Flush: flush, Block: Block{Values: make([]Values, asked)}, flags: flags, tallies: talliesOf(flags.Only)}
}

// Start readies the builder for another file.
func (b *Builder) Start(l *columns.Layout) {
	b.jobs = memo{}
	b.Use(l)
	b.Clear()
}

// Use says how the next rows are laid out. The rows so far stay.
func (b *Builder) Use(l *columns.Layout) {
	if l == b.Layout {
		return
	}
	b.Layout, b.Block.Log = l, l.Log
	b.times, b.types = newTimeReader(l), memo{}
	b.values.use(l)
	b.records.use(l)
	for i := range b.Block.Values {
		b.Block.Values[i].Derived = l.Values[i].OfRecord
	}
}

// Clear drops the rows and the findings.
func (b *Builder) Clear() {
	clear(b.PassedOver)
	b.Findings = Findings{Rejects: b.Rejects[:0], PassedOver: b.PassedOver, NewNames: b.NewNames[:0]}
	b.Block.Truncate(0)
	b.values.arena = b.values.arena[:0]
}

// PassOver takes a good row that is no event, such as a job's step.
func (b *Builder) PassOver(what string, cells [][]byte) {
	if t, _, err := b.times.read(b.Layout.Roles[spec.Time].Of(cells)); err == nil && !b.inRange(int64(t)) {
		b.Outside.Add(Counts{Rows: 1, First: t, Last: t, Timed: true})
		return
	}
	if b.PassedOver == nil {
		b.PassedOver = map[string]int64{}
	}
	b.PassedOver[what]++
}

// Warn notes a warning, which names no file, unless it is noted already.
func (f *Findings) Warn(warning fault.Message) {
	if !slices.ContainsFunc(f.Warnings, func(m fault.Message) bool { return m.String() == warning.String() }) {
		f.Warnings = append(f.Warnings, warning)
	}
}
