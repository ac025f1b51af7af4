package input_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv"
)

func TestRecords(t *testing.T) {
	byPosition := datatypes.Layout{TaskColumns: "time=2,job=1,type=none", TimeUnit: "us"}
	byPath := datatypes.Layout{TaskColumns: "time=at,job=meta.job,type=none", TimeUnit: "us"}
	sacct := datatypes.Layout{Header: "JobID|User|Submit"}
	decoders := map[datatypes.Layout]*input.Records{}
	for _, tc := range []struct {
		layout      datatypes.Layout
		value, want string
	}{
		{datatypes.Layout{}, "\x00\xff", "0 [{1 the row has 1 column, not 13"},
		{datatypes.Layout{}, strings.TrimSuffix(inputtest.RowA, "\n"), "5 6000000001 SUBMIT 2011 []"},
		{datatypes.Layout{}, strings.ReplaceAll(inputtest.RowA+"x\n"+inputtest.RowB, "\n", "\r\n"), "5 6000000001 SUBMIT; 9 12 FINISH 2011 [{2 the row has 1 column, not 13 x}]"},
		{datatypes.Layout{}, strings.Replace(inputtest.RowA, "ann", "\"a\nb\"", 1), "5 6000000001 SUBMIT 2011 []"},
		{datatypes.Layout{}, `{"time":1,"type":6,"collection_id":2}`, "1 2 FINISH 2019 []"},
		{datatypes.Layout{}, `{"time":1,"event_type":6,"job_id":2}`, "1 2 LOST 2011 []"},
		{datatypes.Layout{}, inputtest.Object + inputtest.RowA, "1 2 SUBMIT 2019 [{2 the row is of the 2011 trace"},
		{datatypes.Layout{}, `{"time":1,"type`, "malformed"},
		{datatypes.Layout{}, `{"time":1,"type":0,"job_name":"a"}`, "set --trace_year"},
		{byPosition, "7;2024-03-04T09:00Z;x\n8,5", "1709542800000000 7 SUBMIT; 5 8 SUBMIT 0 []"},
		{datatypes.Layout{}, inputtest.ShortTitles + "1,2,3,0\n4,5,6,4", "1 2 SUBMIT; 4 5 FINISH 2011 []"},
		{datatypes.Layout{}, inputtest.ShortTitles + "x\n4,5,6,4", "4 5 FINISH 2011 [{2 the row has 1 column, not 4 x}]"},
		{datatypes.Layout{}, "JobID|User|Submit\n7|ada|2024-03-04T09:00:00\n", "1709542800000000 "},
		{sacct, "7_[1-2]|ada|2024-03-04T09:00:00\n7.batch||2024-03-04T09:00:00", "SUBMIT; 1709542800000000 "},
		{sacct, "JobID|User|Submit\n7|ada|2024-03-04T09:00:00", "SUBMIT 0 []"},
		{sacct, "User|Submit|JobID\nada|2024-03-04T09:00:00|7", "SUBMIT 0 []"},
		{sacct, "7,ada,2024-03-04T09:00:00", "lacks the delimiter"},
		{sacct, "7|ada", "the row has 2 columns, not 3"},
		{datatypes.Layout{Header: "job_id,event_type,time"}, "2,4,1", "1 2 FINISH 2011 []"},
		{datatypes.Layout{Header: "a,b"}, "2,4", "the record, under --header, "},
		{byPath, `{"at":1,"meta":{}}`, "the job ID is empty"},
		{byPath, `{"at":1,"meta":{"job":2}}`, "1 2 SUBMIT 0 []"},
	} {
		if decoders[tc.layout] == nil {
			var err error
			decoders[tc.layout], err = input.NewRecords(inputtest.Request{Layout: tc.layout, KeepGoing: true}.Options(t))
			testenv.Must(t, err)
		}
		record, err := decoders[tc.layout].Decode([]byte(tc.value))
		if got := fmt.Sprint(inputtest.Describe(inputtest.Rows(&record.Block), input.Report{}), " ", record.Year, record.Rejects); err != nil || !strings.Contains(got, tc.want) {
			t.Errorf("%q: got %s, %v\nwant %s", tc.value, got, err, tc.want)
		}
	}
	strict, _ := input.NewRecords(inputtest.Request{}.Options(t))
	if _, err := strict.Decode([]byte(inputtest.RowA + "x")); fmt.Sprint(err) != "line 2: the row has 1 column, not 13" {
		t.Errorf("got %v", err)
	}
}

func TestARecordHasItsWarnings(t *testing.T) {
	o := inputtest.Request{Layout: datatypes.Layout{TaskColumns: "time=1,job=2,type=none", TimeZone: "Europe/Paris"}}.Options(t)
	o.Spec.Stream.Emit = spec.EmitResults
	r, err := input.NewRecords(o)
	testenv.Must(t, err)
	for value, want := range map[string]int{"2024-10-27 02:30:00,1": 1, "2024-10-27 04:30:00,1": 0} {
		if record, err := r.Decode([]byte(value)); err != nil || len(record.Warnings) != want || !record.Dated {
			t.Errorf("%s: got %+v, %v", value, record, err)
		}
	}
}

// FuzzRecords checks that a record gives the same whatever came before it.
func FuzzRecords(f *testing.F) {
	f.Add([]byte(inputtest.Both), []byte(inputtest.Object), uint8(0))
	f.Add([]byte(`{"a":{},"time":1}`), []byte(`{"a":{"b":2},"time":1}`), uint8(1))
	f.Add([]byte("1;2"), []byte("1,\"2\",\"x\n\""), uint8(2))
	f.Fuzz(func(t *testing.T, before, value []byte, choice uint8) {
		o := inputtest.Request{KeepGoing: true, Layout: datatypes.Layout{TaskColumns: []string{"", "job=a.b,type=none", "time=1,job=2,type=none"}[choice%3]}}
		used, _ := input.NewRecords(o.Options(t))
		fresh, _ := input.NewRecords(o.Options(t))
		_, _ = used.Decode(before)
		got, gotErr := used.Decode(value)
		want, wantErr := fresh.Decode(value)
		if gotErr != nil || wantErr != nil || !cmp.Equal(inputtest.Rows(&got.Block), inputtest.Rows(&want.Block)) || got.Year != want.Year || len(got.Rejects) != len(want.Rejects) {
			t.Fatalf("got %+v, %v; a new decoder gives %+v, %v", got, gotErr, want, wantErr)
		}
	})
}

func BenchmarkRecords(b *testing.B) {
	for name, value := range map[string][]byte{"CSV": []byte(inputtest.RowA), "JSON": []byte(longObject)} {
		b.Run(name, func(b *testing.B) {
			r, _ := input.NewRecords(inputtest.Request{}.Options(b))
			b.ReportAllocs()
			for b.Loop() {
				if record, err := r.Decode(value); record.Len() != 1 {
					b.Fatal(err)
				}
			}
		})
	}
}
