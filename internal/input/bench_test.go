package input_test

import (
	"bytes"
	stdgzip "compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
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
	var u unpack.Unpacker
	for name, open := range map[string]func(io.Reader) (io.Reader, error){
		"ours":          func(r io.Reader) (io.Reader, error) { return u.Open("f", r) },
		"compress-gzip": func(r io.Reader) (io.Reader, error) { return stdgzip.NewReader(r) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			buffer := make([]byte, text.ChunkBytes)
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

func compare(b *testing.B, content []byte, peers map[string]func(data []byte)) {
	c, _, decode := input.OpenChunk(b, content, inputtest.Request{}.Options(b))
	_, _, withValues := input.OpenChunk(b, content, inputtest.Request{Columns: []columns.Column{inputtest.Priority}}.Options(b))
	peers["ours"] = func([]byte) { decode() }
	peers["ours-with-a-value"] = func([]byte) { withValues() }
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(c.Data)))
			b.ReportAllocs()
			for b.Loop() {
				peers[name](c.Data)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*bytes.Count(c.Data, []byte("\n"))), "ns/row")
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

const longObject = `{"time":"45700802031","type":"0","collection_id":"6253708944","scheduling_class":"1","missing_type":null,` +
	`"collection_type":"0","priority":"200","alloc_collection_id":"0","instance_index":"117","machine_id":"4820183646",` +
	`"resource_request":{"cpus":0.0125,"memory":0.0159},"constraint":[]}` + "\n"

func TestNoRowAllocates(t *testing.T) {
	for _, row := range []string{inputtest.RowA, longObject, `"5","","6","7","","0","a","0","2","","","","0"` + "\n", strings.Replace(inputtest.RowA, ",7,", ",7.0,", 1)} {
		_, _, decode := input.OpenChunk(t, bytes.Repeat([]byte(row), 500), inputtest.Request{Columns: []columns.Column{inputtest.Priority, {Name: "user", Optional: true}}}.Options(t))
		if n := testing.AllocsPerRun(5, decode); n > 0 {
			t.Errorf("%v allocations for a chunk of %s", n, row)
		}
	}
}

// instanceEvents makes up a chunk of the 2019 trace, with optional fields and arrays of several lengths.
func instanceEvents() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	sometimes := func(oneIn int, text string) string {
		if random.IntN(oneIn) == 0 {
			return text
		}
		return ""
	}
	var data []byte
	for len(data) < text.ChunkBytes+text.Lookahead {
		constraints := strings.Repeat(`,{"name":"5OXvBRy6pW1Zq3Jx0m2cT8nHd4kLs7aE9fGuIiYoVbw=","value":"1","relation":"2"}`, max(0, random.IntN(8)-5))
		data = fmt.Appendf(data, `{"time":"%d","type":"%d","collection_id":"%d","scheduling_class":"1",%s"collection_type":"0","priority":"200",`+
			`"alloc_collection_id":"0","instance_index":"%d",%s"resource_request":{"cpus":%g,"memory":%g},"constraint":[%s]}`+"\n",
			random.Int64N(2e12), random.IntN(11), 3e11+random.Int64N(1e11), sometimes(20, `"missing_type":"1",`), random.IntN(2000),
			sometimes(2, `"machine_id":"4820183646",`), float64(random.IntN(1024))/1024, float64(random.IntN(1024))/65536, strings.TrimPrefix(constraints, ","))
	}
	return data
}

// BenchmarkScanJSON is the reason why JSON Lines are read by their shapes. "ours" makes rows, while the
// others only check each line.
func BenchmarkScanJSON(b *testing.B) {
	peers := map[string]func(data []byte){
		"encoding-json": func(data []byte) {
			var row struct{ Time, Type json.Number }
			for line := range bytes.Lines(data) {
				if err := json.Unmarshal(line, &row); err != nil {
					b.Fatal(err)
				}
			}
		},
		"jsontext": func(data []byte) {
			for line := range bytes.Lines(data) {
				if !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true)) {
					b.Fatalf("%s is not valid", line)
				}
			}
		},
	}
	compare(b, instanceEvents(), peers)
}
