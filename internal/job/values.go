package job

import (
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
)

// Attribute describes a named value of each job: the column that it comes from, and which row's value is kept.
type Attribute struct {
	// Name is the value's name in the output, and Column that in the input.
	Name, Column string
	// OfTasks means that it comes from the task SUBMITs, and not from the job events.
	OfTasks bool
	// Integer means that it is a whole number, and not text.
	Integer bool
	Reduce  Reduce
}

// Attributes are the values that a query may keep, by whose index a [Value] refers to them. Google's traces have
// these columns. In another log they may be empty.
var Attributes = []Attribute{
	{Name: "user", Column: "user"},
	{Name: "scheduling_class", Column: "scheduling_class", Integer: true},
	{Name: "priority", Column: "priority", Integer: true, OfTasks: true, Reduce: Highest},
	{Name: "logical_name", Column: "logical_job_name"},
}

// Attribute returns the job's value of the one with this name, if it has any.
func (s *State) Attribute(name string) (Value, bool) {
	return s.Values.Get(slices.IndexFunc(Attributes, func(a Attribute) bool { return a.Name == name }))
}

// Reduce says which of two values is kept. No order of merging changes that.
type Reduce uint8

const (
	// Earliest keeps the value of the earliest row, and at equal times the smallest.
	Earliest Reduce = iota
	// Highest keeps the highest number.
	Highest
)

// Value is a job's text or number for one attribute.
type Value struct {
	Index  int
	Reduce Reduce
	// At is the time of the row, for [Earliest].
	At     datatypes.Micros
	Text   string
	Number int64
}

func (v Value) replaces(old Value) bool {
	if v.Reduce == Highest {
		return v.Number > old.Number
	}
	return cmp.Or(cmp.Compare(v.At, old.At), cmp.Compare(v.Text, old.Text), cmp.Compare(v.Number, old.Number)) < 0
}

// Values holds one value at most for each attribute, in the order of their indexes.
type Values []Value

func (list Values) find(index int) (int, bool) {
	i := 0
	for i < len(list) && list[i].Index < index {
		i++
	}
	return i, i < len(list) && list[i].Index == index
}

// Get returns the value of an attribute, if there is one.
func (list Values) Get(index int) (Value, bool) {
	if i, found := list.find(index); found {
		return list[i], true
	}
	return Value{}, false
}

// Add takes in a value, and reports whether it is kept.
func (list *Values) Add(v Value) bool {
	switch i, found := list.find(v.Index); {
	case !found:
		*list = slices.Insert(*list, i, v)
	case v.replaces((*list)[i]):
		(*list)[i] = v
	default:
		return false
	}
	return true
}
