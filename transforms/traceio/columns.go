package traceio

import (
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/transforms/stages"
)

// columns says what a reader is asked for besides the events, and where each thing is among a row's values.
type columns struct {
	list                            []input.Column
	attributes, by, measures, cells span
	// templates has, for each of the attributes, the job's value to fill in.
	templates []job.Value
	// ending is how a batch job ended. Latest is when it ended and started, and input the file's input: these
	// are for telling repeats apart.
	ending, latest, input span
}

// span is a run of a row's values. It is empty if they are not asked for.
type span struct{ from, to int }

func (s span) of(values []input.Value) []input.Value { return values[s.from:s.to] }

func (c *columns) add(more ...input.Column) span {
	c.list = append(c.list, more...)
	return span{len(c.list) - len(more), len(c.list)}
}

func (c *columns) addTexts(names []string, of input.Types) span {
	var texts []input.Column
	for _, name := range names {
		texts = append(texts, input.Column{Name: name, Of: of})
	}
	return c.add(texts...)
}

// attributeColumns asks for those of a query's attributes that come from one table.
func attributeColumns(q stages.Query, table spec.Table) *columns {
	c := &columns{}
	for i, a := range q.KeptAttributes() {
		if a.OfTasks != (table == spec.Tasks) {
			continue
		}
		column := input.Column{Name: a.Column, Optional: true}
		if a.Integer {
			column.Kind = input.Integer
		}
		if a.OfTasks {
			column.Of = input.TypesOf(datatypes.Submit)
		}
		c.attributes.to = c.add(column).to
		c.templates = append(c.templates, job.Value{Index: i, Reduce: a.Reduce})
	}
	return c
}

// taskColumns asks for all that a query needs of the task table.
func taskColumns(q stages.Query, filtered bool) *columns {
	c, submits := attributeColumns(q, spec.Tasks), input.TypesOf(datatypes.Submit)
	c.by = c.addTexts(q.By, groupedTypes(q))
	if i := slices.Index(q.By, spec.InputColumn); i >= 0 {
		c.input = span{c.by.from + i, c.by.from + i + 1}
	}
	var measures []input.Column
	for _, m := range q.Measures {
		measures = append(measures, input.Column{Name: m.Column, Kind: input.Number, Of: submits, Optional: m.Optional, BatchLog: m.Optional})
	}
	c.measures = c.add(measures...)
	if q.Rows {
		name := c.add(input.Column{Name: input.TaskName, Optional: true})
		c.cells = span{name.from, c.addTexts(q.Keep, submits).to}
	}
	if q.Attributes {
		c.ending = c.add(input.Column{Name: "ending", Optional: true, BatchLog: true})
	}
	if !q.KeepRepeats && (filtered || len(c.list) > 0) {
		c.latest = c.add(
			input.Column{Name: "end_us", Kind: input.Integer, Optional: true, BatchLog: true},
			input.Column{Name: "start_us", Kind: input.Integer, Optional: true, BatchLog: true})
	}
	return c
}

// groupedTypes are those of the events that belong to one group of their job.
func groupedTypes(q stages.Query) input.Types {
	if q.AllEvents && q.Attributes {
		return input.TypesOf(datatypes.Submit, datatypes.Evict, datatypes.Fail, datatypes.Kill)
	}
	return input.TypesOf(datatypes.Submit)
}

// appendAttributes appends those that a row has.
func (c *columns) appendAttributes(to job.Values, at datatypes.Micros, values []input.Value) job.Values {
	for i, v := range c.templates {
		if value := &values[c.attributes.from+i]; value.Present {
			v.At, v.Text, v.Number = at, string(value.Text), value.Number.Digits
			to = append(to, v)
		}
	}
	return to
}
