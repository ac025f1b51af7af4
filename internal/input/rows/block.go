// Package rows turns what a format has cut into a [Block]. Every format's rows are checked, counted, selected
// and tested here, so that they mean the same in each.
//
// A format hands over many rows at once, as [Vectors], or lets a [Scanner] make those of text. [Builder.Add]
// is for one row: it reads any spelling, and words every error. Both ways end in the same rules.
package rows

import (
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/spec"
)

// Block is some rows of one file, in the file's order, as columns. Its receiver may keep nothing of it.
type Block struct {
	spec.Log
	Times []datatypes.Micros
	// Jobs holds [datatypes.JobNamed] of the name where jobs have names.
	Jobs []datatypes.JobID
	// Tasks holds a hash where tasks have names, and [NoTask] where there is none.
	Tasks []int64
	Types []datatypes.EventType
	// Passes says whether each row passes all the tests of its table.
	Passes []bool
	// Values has the columns that were asked for, in that order.
	Values []Values
	// Records is filled in for a batch log, if the step folds.
	Records []batchjob.Record
}

// NoTask stands for an absent task.
const NoTask = -1

// Values is a column of Texts or of Numbers, by its kind. An empty cell gives the zero value.
type Values struct {
	Texts   [][]byte
	Numbers []cell.Number
	// Derived, if set, is the standard column that they are of. For a step that folds they are then empty.
	Derived batchjob.Column
}

// Passes reports whether a row's value passes a test.
func (v *Values) Passes(test *spec.Test, row int) bool {
	if test.ByNumber() {
		return v.Numbers[row].Present && test.PassesNumber(v.Numbers[row].Decimal())
	}
	return test.PassesText(v.Texts[row])
}

// Len returns the number of rows.
func (b *Block) Len() int { return len(b.Times) }

// Event returns one row, without its values.
func (b *Block) Event(row int) datatypes.Event {
	return datatypes.Event{Time: b.Times[row], Job: b.Jobs[row], Task: b.Tasks[row], Type: b.Types[row]}
}

// Truncate keeps the first n rows, and the memory of the others.
func (b *Block) Truncate(n int) {
	b.Times, b.Jobs, b.Tasks, b.Types, b.Passes = b.Times[:n], b.Jobs[:n], b.Tasks[:n], b.Types[:n], b.Passes[:n]
	b.Records = b.Records[:min(n, len(b.Records))]
	for i := range b.Values {
		v := &b.Values[i]
		v.Texts, v.Numbers = v.Texts[:min(n, len(v.Texts))], v.Numbers[:min(n, len(v.Numbers))]
	}
}

// extend makes a column n rows longer, and returns those. They may hold anything.
func extend[T any](column *[]T, n int) []T {
	start := len(*column)
	*column = slices.Grow(*column, n)[:start+n]
	return (*column)[start:]
}

// Counts sums up good rows.
type Counts struct {
	// Rows includes the AllocRows, which belong to alloc sets and are not delivered.
	Rows, AllocRows, Submits int64
	// First and Last bound the times, less a trace's before and after. They are 0 unless Timed.
	First, Last datatypes.Micros
	Timed       bool `json:",omitempty"`
}

// Add takes in the counts of other rows.
func (c *Counts) Add(o Counts) {
	c.Rows += o.Rows
	c.AllocRows += o.AllocRows
	c.Submits += o.Submits
	if o.Timed {
		c.addTimes(o.First, o.Last)
	}
}

func (c *Counts) addTimes(first, last datatypes.Micros) {
	if c.Timed {
		first, last = min(c.First, first), max(c.Last, last)
	}
	c.First, c.Last, c.Timed = first, last, true
}
