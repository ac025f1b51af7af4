package input

import (
	"bytes"
	stdgzip "compress/gzip"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"example.com/jobstages/internal/testenv"
)

const realPart = "trace-2011/task_events/part-00009-of-00500.csv.gz"

func inflate(b *testing.B, packed string) []byte {
	z, err := stdgzip.NewReader(strings.NewReader(packed))
	testenv.Must(b, err)
	text, err := io.ReadAll(z)
	testenv.Must(b, err)
	return text
}

func BenchmarkInflate(b *testing.B) {
	packed := testenv.ReadFile(b, testenv.Shared(b, realPart))
	size := int64(len(inflate(b, packed)))
	var u unpacker
	for name, open := range map[string]func(io.Reader) (io.Reader, error){
		"ours":          func(r io.Reader) (io.Reader, error) { return u.open("f", r) },
		"compress-gzip": func(r io.Reader) (io.Reader, error) { return stdgzip.NewReader(r) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			buffer := make([]byte, chunkBytes)
			for b.Loop() {
				r, err := open(strings.NewReader(packed))
				for err == nil {
					_, err = r.Read(buffer)
				}
				if !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
			}
		})
	}
}

// chunkOf returns the first chunk of text, a decoder, and a function that runs it on the chunk.
func chunkOf(t testing.TB, text []byte) (*chunk, *decoder, func()) {
	text = slices.Grow(text, lookahead)
	c := &chunk{data: text[:bytes.LastIndexByte(text[:min(len(text), chunkBytes)], '\n')+1], line: 1}
	f := &file{ctx: t.Context(), textFile: textFile{unpacker: new(unpacker)}}
	l, _, err := f.open(bytes.NewReader(c.data))
	testenv.Must(t, err)
	d := newDecoder(Options{Only: TypesOf(0)})
	d.use(l)
	decode := d.decodeDelimited
	if l.delimiter == 0 {
		decode = d.decodeJSON
	}
	return c, d, func() {
		d.empty()
		if err := decode(c); err != nil || d.counts.Rows == 0 {
			t.Fatalf("%d rows, %v", d.counts.Rows, err)
		}
	}
}

func compare(b *testing.B, text []byte, peers map[string]func(data []byte)) {
	c, _, decode := chunkOf(b, text)
	peers["ours"] = func([]byte) { decode() }
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(c.data)))
			b.ReportAllocs()
			for b.Loop() {
				peers[name](c.data)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*bytes.Count(c.data, []byte("\n"))), "ns/row")
		})
	}
}

func BenchmarkScan(b *testing.B) {
	compare(b, inflate(b, testenv.ReadFile(b, testenv.Shared(b, realPart))), map[string]func([]byte){"encoding-csv": func(data []byte) {
		r := csv.NewReader(bytes.NewReader(data))
		r.ReuseRecord = true
		for {
			if _, err := r.Read(); err != nil {
				return
			}
		}
	}})
}

// BenchmarkCut compares the assembly, where the processor has it, with the portable path.
func BenchmarkCut(b *testing.B) {
	data := inflate(b, testenv.ReadFile(b, testenv.Shared(b, realPart)))
	data = data[:bytes.LastIndexByte(data[:chunkBytes], '\n')+1]
	p := newCutPlan(',', published[Tasks], slotPriority)
	found := make([]numbers, bytes.Count(data, []byte("\n")))
	for name, cut := range map[string]cutter{"fastest": p.cutFastest, "portable": p.cutByWords} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if n := cut(data, found); n != len(found) {
					b.Fatalf("cut %d rows of %d", n, len(found))
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(found)), "ns/row")
		})
	}
}

const longObject = `{"time":"45700802031","type":"0","collection_id":"6253708944","scheduling_class":"1","missing_type":null,` +
	`"collection_type":"0","priority":"200","alloc_collection_id":"0","instance_index":"117","machine_id":"4820183646",` +
	`"resource_request":{"cpus":0.0125,"memory":0.0159},"constraint":[]}` + "\n"

func TestNoRowAllocates(t *testing.T) {
	for _, row := range []string{rowA, longObject, `"5","","6","7","","0","a","0","2","","","","0"` + "\n", strings.Replace(rowA, ",7,", ",7.0,", 1)} {
		_, _, decode := chunkOf(t, bytes.Repeat([]byte(row), 500))
		if n := testing.AllocsPerRun(5, decode); n > 0 {
			t.Errorf("%v allocations for a chunk of %s", n, row)
		}
	}
}
