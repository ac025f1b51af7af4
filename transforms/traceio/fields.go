package traceio

import (
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/distinct"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

// fields says what a reader is asked for besides the events, and where each thing is among a block's values.
type fields struct {
	columns                                  []columns.Column
	attributes, by, measures, cells, numbers columnRange
	// templates has, for each of the attributes, the job's value to fill in.
	templates []job.Value
	// ending is how a batch job ended.
	ending columnRange
	// schema is that of the task table's records.
	schema *distinct.Schema
}

// columnRange is some neighbouring columns. It is empty if they are not asked for.
type columnRange struct{ from, to int }

func (r columnRange) of(b *rows.Block) []rows.Values { return b.Values[r.from:r.to] }

func (f *fields) add(more ...columns.Column) columnRange {
	f.columns = append(f.columns, more...)
	return columnRange{len(f.columns) - len(more), len(f.columns)}
}

func (f *fields) addTexts(names []string, of columns.Types) columnRange {
	var texts []columns.Column
	for _, name := range names {
		texts = append(texts, columns.Column{Name: name, Of: of})
	}
	return f.add(texts...)
}

// attributeFields asks for those of a query's attributes that come from one table.
func attributeFields(q stages.Query, table spec.Table) *fields {
	f := &fields{}
	for i, a := range job.Attributes {
		if !q.Attributes || a.OfTasks != (table == spec.Tasks) {
			continue
		}
		column := columns.Column{Name: a.Column, Optional: true}
		if a.Integer {
			column.Kind = columns.Integer
		}
		if a.OfTasks {
			column.Of = columns.TypesOf(datatypes.Submit)
		}
		f.attributes.to = f.add(column).to
		f.templates = append(f.templates, job.Value{Index: i, Reduce: a.Reduce})
	}
	return f
}

// taskFields asks for all that a query needs of the task table.
func taskFields(q stages.Query, tests []spec.Test) *fields {
	f, submits := attributeFields(q, spec.Tasks), columns.TypesOf(datatypes.Submit)
	f.by = f.addTexts(q.By, groupedTypes(q))
	input := slices.Index(q.By, spec.InputColumn)
	if input >= 0 {
		input += f.by.from
	}
	var measures []columns.Column
	for _, m := range q.Measures {
		measures = append(measures, columns.Column{Name: m.Column, Kind: columns.Number, Of: submits, Optional: m.Optional, BatchLog: m.Optional})
	}
	f.measures = f.add(measures...)
	if q.Rows {
		name := f.add(columns.Column{NameOf: spec.Task})
		f.cells = columnRange{name.from, f.addTexts(q.Keep, submits).to}
	}
	if q.Lives {
		var numbers []columns.Column
		for _, c := range job.Life {
			numbers = append(numbers, columns.Column{OfRecord: c, Kind: columns.Number, BatchLog: true, Optional: !q.NeedLives})
		}
		for _, name := range q.Numbers {
			numbers = append(numbers, columns.Column{Name: name, Kind: columns.Number})
		}
		f.numbers = f.add(numbers...)
	}
	if q.Attributes {
		f.ending = f.add(columns.Column{Name: "ending", Optional: true, BatchLog: true})
	}
	f.schema = distinct.NewSchema(f.columns, input, tests)
	return f
}

// groupedTypes are those of the events that belong to one group of their job.
func groupedTypes(q stages.Query) columns.Types {
	if q.AllEvents && q.Attributes {
		return columns.TypesOf(datatypes.Submit, datatypes.Evict, datatypes.Fail, datatypes.Kill)
	}
	return columns.TypesOf(datatypes.Submit)
}

// appendAttributes appends those that a row has.
func (f *fields) appendAttributes(to job.Values, b *rows.Block, row int) job.Values {
	for i, v := range f.templates {
		v.At = b.Times[row]
		switch values := &f.attributes.of(b)[i]; {
		case f.columns[f.attributes.from+i].Kind == columns.Text:
			if v.Text = string(values.Texts[row]); v.Text != "" {
				to = append(to, v)
			}
		case values.Numbers[row].Present:
			v.Number = values.Numbers[row].Digits
			to = append(to, v)
		}
	}
	return to
}
