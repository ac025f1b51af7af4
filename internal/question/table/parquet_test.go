package table

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"example.com/jobstages/internal/spec"
)

// anyRow has a column of each kind, as parquet-go reads it.
type anyRow struct {
	Name   *string  `parquet:"name"`
	Count  *int64   `parquet:"count"`
	Number *float64 `parquet:"number"`
	At     *int64   `parquet:"at,timestamp(microsecond)"`
	Big    *bool    `parquet:"big"`
}

var anyColumns = slices.Concat(Texts("name"), Ints("count"), Numbers("number"), Times(time.UTC, "at"), Bools("big"))

// randomRows has stretches with no null, with some, and with nothing else.
func randomRows(n int) []anyRow {
	random := rand.New(rand.NewPCG(1, 2))
	rows := make([]anyRow, n)
	for i := range rows {
		if random.IntN(2) < i/700%3 {
			continue
		}
		rows[i] = anyRow{
			new(fmt.Sprint("é", random.IntN(1000))), new(random.Int64() - random.Int64()), new(random.NormFloat64()), new(int64(i)), new(random.IntN(2) == 0),
		}
	}
	return rows
}

func writeRows(to io.Writer, rows []anyRow, groupBytes int) error {
	w := setGroupBytes(NewWriter(to, spec.Parquet, anyColumns...), groupBytes)
	for _, r := range rows {
		if r.Name == nil {
			for range anyColumns {
				w.Null()
			}
			continue
		}
		w.Text(*r.Name)
		w.Int(*r.Count)
		w.Float(*r.Number)
		w.Int(*r.At)
		w.Bool(*r.Big)
	}
	return w.Close()
}

func TestRowGroupsHoldTheRowsAndTheirBounds(t *testing.T) {
	want := randomRows(5000)
	var b bytes.Buffer
	if err := writeRows(&b, want, 20_000); err != nil {
		t.Fatal(err)
	}
	got, err := parquet.Read[anyRow](bytes.NewReader(b.Bytes()), int64(b.Len()))
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Fatalf("error %v, rows (-want +got):\n%s", err, diff)
	}
	file, err := parquet.OpenFile(bytes.NewReader(b.Bytes()), int64(b.Len()))
	if err != nil || len(file.RowGroups()) < 10 {
		t.Fatalf("few row groups, or the error %v", err)
	}
	for i, group := range file.RowGroups() {
		for column, chunk := range group.ColumnChunks()[:4] {
			page, err := chunk.Pages().ReadPage()
			if err != nil {
				t.Fatal(err)
			}
			written := chunk.(*parquet.FileColumnChunk)
			if got, want := fmt.Sprint(written.Bounds()), fmt.Sprint(page.Bounds()); got != want || written.NullCount() != page.NumNulls() {
				t.Errorf("group %d, column %d: the bounds %s and %d nulls, want %s and %d", i, column, got, written.NullCount(), want, page.NumNulls())
			}
		}
	}
}

func TestParquetIsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var files [2]bytes.Buffer
	for i, cores := range []int{1, 8} {
		runtime.GOMAXPROCS(cores)
		if err := writeRows(&files[i], randomRows(5000), 20_000); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
		t.Error("the files differ")
	}
}

// BenchmarkParquet compares our pages with the library's writer for a schema that is only known at run time.
func BenchmarkParquet(b *testing.B) {
	const rows = 1 << 16
	names := []string{"a", "b", "c", "d"}
	b.Run("ours", func(b *testing.B) {
		w := NewWriter(io.Discard, spec.Parquet, Ints(names...)...)
		for b.Loop() {
			for n := range int64(rows) {
				w.Int(n, n/50, 50, 1e6)
			}
		}
	})
	b.Run("library", func(b *testing.B) {
		schema := parquet.Group{}
		for _, name := range names {
			schema[name] = parquet.Optional(parquet.Int(64))
		}
		w := parquet.NewWriter(io.Discard, parquet.NewSchema("", schema), parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<17))
		values := make([][]parquet.Value, len(names))
		for b.Loop() {
			for n := range int64(rows) {
				for column, v := range [...]int64{n, n / 50, 50, 1e6} {
					values[column] = append(values[column], parquet.Int64Value(v).Level(0, 1, column))
				}
				if n%512 != 511 {
					continue
				}
				for column, writer := range w.ColumnWriters() {
					if _, err := writer.WriteRowValues(values[column]); err != nil {
						b.Fatal(err)
					}
					values[column] = values[column][:0]
				}
			}
		}
	})
}
