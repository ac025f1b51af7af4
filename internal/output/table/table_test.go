package table

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
)

var mixed = slices.Concat(Texts("name"), Ints("count"), Bools("big"))

func write(t *testing.T, format Format) []byte {
	t.Helper()
	w := New(format, mixed...)
	w.Text("=1+1")
	w.Int(math.MaxInt64)
	w.Bool(true)
	w.Text("a,\"b\"\n\x01\xff")
	w.Int(-1)
	w.Bool(false)
	w.Null()
	w.Null()
	w.Null()
	data, err := w.Bytes()
	if err != nil || w.Rows() != 3 {
		t.Fatalf("%d rows, error %v", w.Rows(), err)
	}
	return data
}

func TestTextStaysTextInLines(t *testing.T) {
	for format, want := range map[Format]string{
		CSV: "name,count,big\n'=1+1,9223372036854775807,true\n\"a,\"\"b\"\"\n\x01\uFFFD\",-1,false\n,,\n",
		JSONL: `{"name":"=1+1","count":9223372036854775807,"big":true}
{"name":"a,\"b\"\n\u0001` + "\uFFFD" + `","count":-1,"big":false}
{"name":null,"count":null,"big":null}
`,
	} {
		if diff := cmp.Diff(want, string(write(t, format))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format, diff)
		}
	}
}

func TestParquetKeepsOrderTypesAndNulls(t *testing.T) {
	type row struct {
		Name  *string `parquet:"name"`
		Count *int64  `parquet:"count"`
		Big   *bool   `parquet:"big"`
	}
	data := write(t, Parquet)
	got, err := parquet.Read[row](bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	want := []row{{new("=1+1"), new(int64(math.MaxInt64)), new(true)}, {new("a,\"b\"\n\x01\uFFFD"), new(int64(-1)), new(false)}, {}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
	if !bytes.Equal(data, write(t, Parquet)) {
		t.Error("the same rows gave other bytes")
	}
}

func TestAnEmptyParquetTableHasItsColumnsInOrder(t *testing.T) {
	data, err := New(Parquet, mixed...).Bytes()
	if err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([][]string{{"name"}, {"count"}, {"big"}}, file.Schema().Columns()); diff != "" {
		t.Errorf("columns (-want +got):\n%s", diff)
	}
}

func TestAMisshapenRowIsAnError(t *testing.T) {
	for name, fill := range map[string]func(*Writer){
		"wrong kind": func(w *Writer) { w.Int(1, 2, 3) },
		"short":      func(w *Writer) { w.Text("a") },
	} {
		w := New(Parquet, mixed...)
		fill(w)
		if _, err := w.Bytes(); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func BenchmarkRow(b *testing.B) {
	for _, format := range []Format{CSV, JSONL, Parquet} {
		b.Run(string(format), func(b *testing.B) {
			w := New(format, mixed...)
			for b.Loop() {
				w.Text("finish")
				w.Int(w.Rows())
				w.Bool(true)
			}
		})
	}
}
