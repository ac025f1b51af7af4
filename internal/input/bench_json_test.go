package input

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/valyala/fastjson"
)

// instanceEvents makes up a chunk of the 2019 trace, with optional fields and arrays of several lengths.
func instanceEvents() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	sometimes := func(oneIn int, text string) string {
		if random.IntN(oneIn) == 0 {
			return text
		}
		return ""
	}
	var text []byte
	for len(text) < chunkBytes+lookahead {
		constraints := strings.Repeat(`,{"name":"5OXvBRy6pW1Zq3Jx0m2cT8nHd4kLs7aE9fGuIiYoVbw=","value":"1","relation":"2"}`, max(0, random.IntN(8)-5))
		text = fmt.Appendf(text, `{"time":"%d","type":"%d","collection_id":"%d","scheduling_class":"1",%s"collection_type":"0","priority":"200",`+
			`"alloc_collection_id":"0","instance_index":"%d",%s"resource_request":{"cpus":%g,"memory":%g},"constraint":[%s]}`+"\n",
			random.Int64N(2e12), random.IntN(11), 3e11+random.Int64N(1e11), sometimes(20, `"missing_type":"1",`), random.IntN(2000),
			sometimes(2, `"machine_id":"4820183646",`), float64(random.IntN(1024))/1024, float64(random.IntN(1024))/65536, strings.TrimPrefix(constraints, ","))
	}
	return text
}

// BenchmarkScanJSON is the reason why the project has a JSON scanner of its own. "ours" makes rows, while the
// others only check each line and find the values.
func BenchmarkScanJSON(b *testing.B) {
	var parser fastjson.Parser
	var scanner jsonScanner
	scanner.reset(&layout{header: header{told: &settings{}}})
	peers := map[string]func(data []byte){
		"ours-without-shapes": func(data []byte) {
			for line := range bytes.Lines(data) {
				var v values
				if err := scanner.object(line, &v); err != nil {
					b.Fatal(err)
				}
			}
		},
		"encoding-json": func(data []byte) {
			var row struct{ Time, Type json.Number }
			for line := range bytes.Lines(data) {
				if err := json.Unmarshal(line, &row); err != nil {
					b.Fatal(err)
				}
			}
		},
		"fastjson": func(data []byte) {
			for line := range bytes.Lines(data) {
				row, err := parser.ParseBytes(line)
				if err != nil {
					b.Fatal(err)
				}
				for _, key := range [...]string{"time", "type", "collection_id", "collection_type", "instance_index"} {
					if row.GetStringBytes(key) == nil {
						b.Fatalf("no %s in %s", key, line)
					}
				}
			}
		},
	}
	compare(b, instanceEvents(), peers)
}
