package jsonl

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/testenv"
)

var traceTitles = []string{"time", "type", "collection_id", "instance_index"}

func traceScanner(t testing.TB) *scanner {
	flags, err := columns.NewFlags(columns.Request{})
	testenv.Must(t, err)
	l, err := columns.NewHeader(traceTitles, nil, flags).Layout("f")
	testenv.Must(t, err)
	return newScanner(&file{l, l.AllowLate()})
}

// FuzzJSON checks that the scanner and encoding/json take the same lines, and find the same values.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"time":1,"type":0,"collection_id":2,"instance_index":3}`, `{}`, `{"a":[1.5e-3,{"time":null},true,false],"time":"\u0031\n","Type":-0}`, `{"user":"a long string, \\ with \" escapes"} `} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s := traceScanner(t)
		var want map[string]json.RawMessage
		valid := json.Unmarshal(data, &want) == nil && want != nil
		// The second time, the keys are known.
		for range 2 {
			err := s.object(data)
			if err != nil && (strings.HasSuffix(err.Error(), " twice") || strings.HasSuffix(err.Error(), " years")) {
				return
			}
			if (err == nil) != valid {
				t.Fatalf("got %v, but encoding/json says valid is %v", err, valid)
			}
			for place, key := range traceTitles {
				raw, present := want[key]
				text := string(raw)
				if present && (raw[0] == '"' || raw[0] == 'n') {
					text = ""
					_ = json.Unmarshal(raw, &text)
				}
				if valid && present && string([]rune(string(s.cells[place]))) != string([]rune(text)) {
					t.Fatalf("%s is %q; encoding/json has %q", key, s.cells[place], text)
				}
			}
		}
	})
}
