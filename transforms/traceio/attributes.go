package traceio

import (
	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/transforms/stages"
)

// attributeReader reads those of a query's attributes that come from one table.
type attributeReader struct {
	// columns is what the reader is asked for, and values has for each the job's value to fill in.
	columns []input.Column
	values  []job.Value
}

func newAttributeReader(q stages.Query, table input.Table) (r attributeReader) {
	for i, a := range q.KeptAttributes() {
		if a.OfTasks != (table == input.Tasks) {
			continue
		}
		column := input.Column{Name: a.Column, Optional: true}
		if a.Integer {
			column.Kind = input.Integer
		}
		if a.OfTasks {
			column.Of = input.TypesOf(datatypes.Submit)
		}
		r.columns = append(r.columns, column)
		r.values = append(r.values, job.Value{Index: i, Reduce: a.Reduce})
	}
	return r
}

// appendValues appends the values that a row has.
func (r attributeReader) appendValues(values job.Values, b *input.Batch, row input.Row) job.Values {
	for i, v := range r.values {
		if cell := &b.Values(row)[i]; cell.Present {
			v.At, v.Number = row.Time, cell.Number.Digits
			if r.columns[i].Kind == input.Text {
				v.Text = string(cell.Text)
			}
			values = append(values, v)
		}
	}
	return values
}
