package table

import (
	"bytes"
	"io"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
)

var mixed = slices.Concat(Texts("name"), Ints("count"), Bools("big"))

func write(t *testing.T, format Format) []byte {
	t.Helper()
	var b bytes.Buffer
	w := NewWriter(&b, format, mixed...)
	w.Text("=1+1")
	w.Int(math.MaxInt64)
	w.Bool(true)
	w.Text("a,\"b\"\n\x01\xff")
	w.Int(-1)
	w.Bool(false)
	w.Null()
	w.Null()
	w.Null()
	if err := w.Close(); err != nil || w.Rows() != 3 {
		t.Fatalf("%d rows, error %v", w.Rows(), err)
	}
	return b.Bytes()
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
	var b bytes.Buffer
	if err := NewWriter(&b, Parquet, mixed...).Close(); err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(b.Bytes()), int64(b.Len()))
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
		w := NewWriter(io.Discard, Parquet, mixed...)
		fill(w)
		if err := w.Close(); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestTheGuardKeepsNamesApart(t *testing.T) {
	for name, want := range map[string]string{"=x": "'=x", "'=x": "''=x", "'' -x": "''' -x", "'x": "'x", "' '=x": "' '=x", "\ufeffx": "\ufeffx"} {
		if got := AsText(name); got != want || FromText(got) != name {
			t.Errorf("AsText(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestNumbersAndTimes(t *testing.T) {
	at := time.Date(2024, 3, 4, 8, 0, 0, 250e6, time.UTC)
	write := func(format Format) []byte {
		var b bytes.Buffer
		w := NewWriter(&b, format, slices.Concat(Numbers("a", "b"), Times(time.FixedZone("", 3600), "at"))...)
		w.Float(1e-7)
		w.Int(1<<53+1, at.UnixMicro())
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		return b.Bytes()
	}
	want := `a,b,at
0.0000001,9007199254740993,2024-03-04T09:00:00.25+01:00
{"a":0.0000001,"b":9007199254740993,"at":"2024-03-04T09:00:00.25+01:00"}
`
	if diff := cmp.Diff(want, string(write(CSV))+string(write(JSONL))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	type row struct {
		A  float64   `parquet:"a,optional"`
		B  float64   `parquet:"b,optional"`
		At time.Time `parquet:"at,optional,timestamp(microsecond)"`
	}
	data := write(Parquet)
	got, err := parquet.Read[row](bytes.NewReader(data), int64(len(data)))
	if diff := cmp.Diff([]row{{1e-7, 1 << 53, at}}, got); diff != "" || err != nil {
		t.Errorf("error %v, rows (-want +got):\n%s", err, diff)
	}
}

func TestRowsAreWrittenBeforeTheEnd(t *testing.T) {
	for _, format := range []Format{CSV, Parquet} {
		var b bytes.Buffer
		w := NewWriter(&b, format, Ints("n")...)
		for n := range int64(8 * rowGroupBytes / 16) {
			w.Int(n)
		}
		early := b.Len()
		if err := w.Close(); err != nil || early < b.Len()/3 {
			t.Errorf("%s: %d of %d bytes came before the end, error %v", format, early, b.Len(), err)
		}
	}
}

func BenchmarkRow(b *testing.B) {
	for _, format := range []Format{CSV, JSONL, Parquet} {
		b.Run(string(format), func(b *testing.B) {
			w := NewWriter(io.Discard, format, mixed...)
			for b.Loop() {
				w.Text("finish")
				w.Int(w.Rows())
				w.Bool(true)
			}
		})
	}
}
