package input

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/store"
)

// FuzzDelimited checks the splitting of a row against encoding/csv.
func FuzzDelimited(f *testing.F) {
	for _, seed := range []string{rowA, rowB, "1234567890123456,,12345678,0,,8,,,,,,,", "\"5\",,\"6\",7,,0,\"a,\n\"\"b\",0,2,,,,0", "1,2,3,0", "1\t2\t3\t0\r"} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		delimiter := delimiters[choice%commonDelimiters]
		// The chunker lets no lone CR through, and encoding/csv knows no byte order mark.
		text = strings.TrimSuffix(text, "\n") + "\n"
		if strings.Contains(strings.ReplaceAll(text, "\r\n", ""), "\r") || strings.HasPrefix(text, byteOrderMark) || len(text) > maxQuotedBytes {
			return
		}
		data, line := []byte(text+strings.Repeat("1", lookahead)+"\n"), strings.IndexByte(text, '\n')+1
		peer := csv.NewReader(strings.NewReader(text))
		peer.Comma = rune(delimiter)
		want, peerErr := peer.Read()

		length, _ := rowLength(data, delimiter)
		cells, err := splitCells(nil, data[:length-1], delimiter)
		// We also take spaces around quotes and a quote inside a bare cell, so only what the peer takes compares.
		if peerErr != nil || strings.TrimSpace(text[:line]) == "" {
			return
		}
		if err != nil || len(cells) != len(want) || int64(length) != peer.InputOffset() {
			t.Fatalf("got %q in %d bytes, %v; encoding/csv has %q in %d", cells, length, err, want, peer.InputOffset())
		}
		for i := range cells {
			if got := strings.ReplaceAll(string(cells[i]), "\r\n", "\n"); got != strings.TrimSpace(want[i]) {
				t.Fatalf("cell %d is %q; encoding/csv has %q", i, got, want[i])
			}
		}
	})
}

// FuzzJSON checks that the scanner and encoding/json take the same lines, and find the same values.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{object, `{}`, `{"a":[1.5e-3,{"time":null},true,false],"time":"\u0031\n","Type":-0}`, `{"user":"a long string, \\ with \" escapes"} `} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var s jsonScanner
		s.reset(&layout{header: header{told: &settings{}}})
		var want map[string]json.RawMessage
		valid := json.Unmarshal(data, &want) == nil && want != nil
		// The second time, the keys are known and predicted.
		for range 2 {
			var got values
			err := s.object(data, &got)
			if errors.Is(err, errNesting) && bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxJSONDepth {
				return
			}
			if err != nil && strings.HasSuffix(err.Error(), " twice") {
				return
			}
			if (err == nil) != valid {
				t.Fatalf("got %v, but encoding/json says valid is %v", err, valid)
			}
			for key, c := range map[string]column{"time": colTime, "type": colType, "collection_id": colJob, "instance_index": colTask} {
				raw, present := want[key]
				text := string(raw)
				if present && (raw[0] == '"' || raw[0] == 'n') {
					text = ""
					_ = json.Unmarshal(raw, &text)
				}
				if valid && present && string([]rune(string(got[c]))) != string([]rune(text)) {
					t.Fatalf("%s is %q; encoding/json has %q", key, got[c], text)
				}
			}
		}
	})
}

// FuzzFile feeds whole files of any format, with any settings, to the reader. Nothing may panic, the fast
// scanner must change nothing, and the first reject must be what the error would have been.
func FuzzFile(f *testing.F) {
	for _, seed := range []string{
		both, titles + both, "Title\n# note\n" + short + "1,2,3,SUBMIT\n\"4\",5,6,0\n" + short, object + object, ",0,2,3,5\n0,1,2,3,4\n",
		gzipped(both), zstded(both), "\xff\xfe1\x00,\x00", "time;type;collection_id;collection_type\r1;0;2;1\r\n1,0;0;2;0",
	} {
		f.Add([]byte(seed), false, "", "", "")
	}
	f.Add([]byte(sacctHeader+sacctRow("8_[2-3]", "a|b", "ada")+sacctRow("8.0", "", "")), false, "", "", "")
	f.Add([]byte("; UnixStartTime: 5\n"+swfRow(1, 5, 1, 3)+swfRow(1, 5, 2, 3)), false, "", "", "")
	f.Add([]byte("ts app what\n1.5 a 7\n2 b 1\n"), false, "time=ts,job_name=app,type=3", "7=submit,*=other", "s")
	f.Add([]byte("1,2,7\n2,2,1\n"), true, "time=1,job=2,type=3", "7=submit,1=kill", "ms")
	f.Add([]byte(strings.Repeat(`{"a":{"b":1},"time":2}`+"\n", 2)), false, "job=a.b,type=none", "", "")
	var u unpacker
	f.Fuzz(func(t *testing.T, content []byte, jobs bool, columns, types, unit string) {
		run := func(keepGoing, slow bool) (rows []Row, report Report, err error) {
			o := Options{KeepGoing: keepGoing, Layout: datatypes.Layout{TaskColumns: columns, EventTypes: types, TimeUnit: unit}}
			if jobs {
				o.Table, o.Layout.TaskColumns, o.Layout.JobColumns = Jobs, "", columns
			}
			w := &worker{group: &group{}, decoder: newDecoder(o), unpacker: u}
			w.decoder.sink = func(r []Row) { rows = append(rows, r...) }
			if slow {
				w.decoder.whole = func(*values, Row) error { return nil }
			}
			w.firstBad.Store(1)
			report, err = w.readStream(t.Context(), 0, store.File{Name: "f"}, io.LimitReader(bytes.NewReader(content), 1<<16))
			u.buffers, u.zstds = w.unpacker.buffers, w.unpacker.zstds
			return rows, report, err
		}
		rows, report, err := run(true, false)
		slowRows, slowReport, slowErr := run(true, true)
		if (err == nil) != (slowErr == nil) || !slices.Equal(rows, slowRows) || report.Counts != slowReport.Counts || !slices.Equal(report.Rejects, slowReport.Rejects) {
			t.Fatalf("fast: %v, %v, %v\nslow: %v, %v, %v", rows, report, err, slowRows, slowReport, slowErr)
		}
		_, _, strictErr := run(false, false)
		if (strictErr == nil) != (err == nil && len(report.Rejects) == 0) ||
			(len(report.Rejects) > 0 && !strings.HasSuffix(fmt.Sprint(strictErr), report.Rejects[0].Reason)) {
			t.Fatalf("with rejects: %v, %v; without: %v", report.Rejects, err, strictErr)
		}
	})
}
