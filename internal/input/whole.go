package input

import (
	"context"
	"encoding/json"
	"errors"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/store"
)

// ReadWhole hands over every column of each row, in the file's order and on the calling goroutine's
// behalf: take is never called twice at once. The columns are those of the 2011 trace, with "" for one
// that the file lacks, and the event type by name. An error from take makes the row a bad one.
func ReadWhole(ctx context.Context, f store.File, o Options, take func(columns []string) error) error {
	o.NeedTask = true
	d := newDecoder(o)
	d.whole = func(v *values, t datatypes.EventType) error {
		v[colType] = []byte(t.String())
		if len(v[colResources]) > 0 && d.layout.delimiter == 0 {
			var request struct{ CPUs, Memory json.Number }
			if json.Unmarshal(v[colResources], &request) != nil {
				return errors.New("the resource request is not an object of numbers")
			}
			v[colCPU], v[colMemory] = []byte(request.CPUs), []byte(request.Memory)
		}
		columns := make([]string, len(published[o.Table]))
		for i, c := range published[o.Table] {
			columns[i] = string(v[c])
		}
		return take(columns)
	}
	_, err := readAll(ctx, []store.File{f}, []*worker{{decoder: d, sink: func([]Row) {}}})
	return err
}
