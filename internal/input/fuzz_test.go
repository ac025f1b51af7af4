package input_test

import (
	"strings"
	"testing"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/sdk/fault"
)

// FuzzFile feeds whole files of any format, with any settings, to the reader. Nothing may panic, the fast
// scanner must change nothing, and the first reject must be what the error would have been.
func FuzzFile(f *testing.F) {
	for _, seed := range []string{
		inputtest.Both, inputtest.Titles + inputtest.Both, "Title\n# note\n" + inputtest.ShortTitles + "1,2,3,SUBMIT\n\"4\",5,6,0\n" + inputtest.ShortTitles, inputtest.Object + inputtest.Object, ",0,2,3,5\n0,1,2,3,4\n",
		inputtest.Gzip(inputtest.Both), inputtest.Zstd(inputtest.Both), "\xff\xfe1\x00,\x00", "time;type;collection_id;collection_type\r1;0;2;1\r\n1,0;0;2;0",
	} {
		f.Add([]byte(seed), false, "", "", "")
	}
	f.Add([]byte(inputtest.SacctHeader+inputtest.SacctRow("8_[2-3]", "a|b", "ada")+inputtest.SacctRow("8.0", "", "")), false, "", "", "")
	f.Add([]byte("; UnixStartTime: 5\n"+inputtest.SWFRow(1, 5, 1, 3)+inputtest.SWFRow(1, 5, 2, 3)), false, "", "", "")
	f.Add([]byte("ts app what\n1.5 a 7\n2 b 1\n"), false, "time=ts,job_name=app,type=3", "7=submit,*=other", "s")
	f.Add([]byte("1,2,7\n2,2,1\n"), true, "time=1,job=2,type=3", "7=submit,1=kill", "ms")
	f.Add([]byte(strings.Repeat(`{"a":{"b":1},"time":2}`+"\n", 2)), false, "job=a.b,type=none", "", "")
	f.Fuzz(func(t *testing.T, content []byte, jobs bool, columns, types, unit string) {
		o := inputtest.Request{KeepGoing: true, Layout: datatypes.Layout{TaskColumns: columns, EventTypes: types, TimeUnit: unit}}
		if jobs {
			o.Table, o.Layout.TaskColumns, o.Layout.JobColumns = spec.Jobs, "", columns
		}
		if _, err := spec.Parse(spec.Settings{Layout: o.Layout}); err != nil || len(content) > 1<<16 {
			return
		}
		lenient := readBothWays(t, string(content), o)
		o.KeepGoing = false
		strict, rejects := readOutcome(t, string(content), o, true), inputtest.Rejects(t, lenient.Report)
		if (strict.Err == nil) != (lenient.Err == nil && len(rejects) == 0) ||
			(len(rejects) > 0 && !strings.HasSuffix(fault.Of(strict.Err).AsFlags(), rejects[0].Reason)) {
			t.Fatalf("with rejects: %v, %v; without: %v", rejects, lenient.Err, strict.Err)
		}
	})
}
