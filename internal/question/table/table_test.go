package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"example.com/jobstages/internal/spec"
)

var mixed = slices.Concat(Texts("name"), Ints("count"), Bools("big"))

func write(t *testing.T, format spec.Format) []byte {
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
	for format, want := range map[spec.Format]string{
		spec.CSV: "name,count,big\n'=1+1,9223372036854775807,true\n\"a,\"\"b\"\"\n\x01\uFFFD\",-1,false\n,,\n",
		spec.JSONL: `{"name":"=1+1","count":9223372036854775807,"big":true}
{"name":"a,\"b\"\n\u0001` + "\uFFFD" + `","count":-1,"big":false}
{"name":null,"count":null,"big":null}
`,
	} {
		if diff := cmp.Diff(want, string(write(t, format))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format, diff)
		}
	}
}

func TestHalvesOfACharacterInTwoCellsAreNotUTF8(t *testing.T) {
	var b strings.Builder
	w := NewWriter(&b, spec.Tuple, Texts("a", "b")...)
	w.Text("é"[:1])
	w.Text("é"[1:])
	if err := w.Close(); err != nil || b.String() != "(\uFFFD,\uFFFD)\n" {
		t.Errorf("got %q, error %v", b.String(), err)
	}
}

func TestParquetKeepsOrderTypesAndNulls(t *testing.T) {
	type row struct {
		Name  *string `parquet:"name"`
		Count *int64  `parquet:"count"`
		Big   *bool   `parquet:"big"`
	}
	data := write(t, spec.Parquet)
	got, err := parquet.Read[row](bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	want := []row{{new("=1+1"), new(int64(math.MaxInt64)), new(true)}, {new("a,\"b\"\n\x01\uFFFD"), new(int64(-1)), new(false)}, {}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
	if !bytes.Equal(data, write(t, spec.Parquet)) {
		t.Error("the same rows gave other bytes")
	}
}

func TestAnEmptyParquetTableHasItsColumnsInOrder(t *testing.T) {
	var b bytes.Buffer
	if err := NewWriter(&b, spec.Parquet, mixed...).Close(); err != nil {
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
		"infinite": func(w *Writer) {
			w.columns = Numbers("n")
			w.Float(math.Inf(1))
		},
		"short": func(w *Writer) { w.Text("a") },
	} {
		w := NewWriter(io.Discard, spec.Parquet, mixed...)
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
	write := func(format spec.Format) []byte {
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
	if diff := cmp.Diff(want, string(write(spec.CSV))+string(write(spec.JSONL))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	type row struct {
		A  float64   `parquet:"a,optional"`
		B  float64   `parquet:"b,optional"`
		At time.Time `parquet:"at,optional,timestamp(microsecond)"`
	}
	data := write(spec.Parquet)
	got, err := parquet.Read[row](bytes.NewReader(data), int64(len(data)))
	if diff := cmp.Diff([]row{{1e-7, 1 << 53, at}}, got); diff != "" || err != nil {
		t.Errorf("error %v, rows (-want +got):\n%s", err, diff)
	}
}

// setGroupBytes lets a few rows fill many row groups.
func setGroupBytes(w *Writer, n int) *Writer {
	w.groupBytes = n
	return w
}

func TestRowsAreWrittenInOrderBeforeTheEnd(t *testing.T) {
	var want, got bytes.Buffer
	w := setGroupBytes(NewWriter(&got, spec.Tuple, Ints("n")...), 1000)
	for n := range int64(100_000) {
		w.Int(n)
		fmt.Fprintf(&want, "(%d)\n", n)
	}
	early := got.Len()
	if err := w.Close(); err != nil || early < got.Len()*9/10 || w.Rows() != 100_000 {
		t.Errorf("%d of %d bytes came before the end, with %d rows and the error %v", early, got.Len(), w.Rows(), err)
	}
	if !bytes.Equal(want.Bytes(), got.Bytes()) {
		t.Error("the rows are not those that were added")
	}
}

type fullDisk struct{}

var errFull = errors.New("no room")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestAFailedWriteIsAnError(t *testing.T) {
	for _, format := range []spec.Format{spec.CSV, spec.Parquet} {
		for _, rows := range []int64{0, 10_000} {
			w := setGroupBytes(NewWriter(fullDisk{}, format, Ints("n")...), 1000)
			for n := range rows {
				w.Int(n)
			}
			if err := w.Close(); !errors.Is(err, errFull) {
				t.Errorf("%s with %d rows: got %v", format, rows, err)
			}
		}
	}
}

func TestTopKeepsTheHighestAndAmongEqualsTheEarliest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ranks := make([]int64, 5000)
	for i := range ranks {
		ranks[i] = random.Int64N(2000)
	}
	for _, top := range []int{1, 7, 1500, math.MaxInt} {
		var want []string
		for rank := int64(2000); rank >= 0; rank-- {
			for i := range ranks {
				if ranks[i] == rank && len(want) < top {
					want = append(want, fmt.Sprintf("(job%d,%d)", i, rank))
				}
			}
		}
		var b strings.Builder
		w := setGroupBytes(NewWriter(&b, spec.Tuple, slices.Concat(Texts("name"), Ints("rank"))...), 1000)
		w.Top(top, "rank")
		for i, rank := range ranks {
			w.Text(fmt.Sprint("job", i))
			w.Int(rank)
		}
		err := w.Close()
		if diff := cmp.Diff(want, strings.Fields(b.String())); diff != "" || err != nil || w.Rows() != int64(len(want)) {
			t.Errorf("top %d: %d rows, error %v (-want +got):\n%s", top, w.Rows(), err, diff)
		}
	}
}

func BenchmarkRow(b *testing.B) {
	for _, format := range []spec.Format{spec.CSV, spec.JSONL, spec.Parquet} {
		b.Run(string(format), func(b *testing.B) {
			w := NewWriter(io.Discard, format, mixed...)
			for n := int64(0); b.Loop(); n++ {
				w.Text("finish")
				w.Int(n)
				w.Bool(true)
			}
		})
	}
}
