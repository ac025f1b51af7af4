package input_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/jobstages/internal/spec"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/rows"
)

// someOptions has each setting that the fast path honours, now and then.
func someOptions(random *rand.Rand) inputtest.Request {
	sometimes := func() bool { return random.IntN(3) == 0 }
	o := inputtest.Request{KeepGoing: true, Year: datatypes.Trace2019, NeedTask: sometimes()}
	if sometimes() {
		o.Columns = []columns.Column{inputtest.Priority, {Name: "machine_id", Optional: true}}
	}
	if sometimes() {
		o.Table = spec.Jobs
	}
	if sometimes() && o.Table == spec.Tasks {
		o.Where = [][]string{{"priority>2"}, {"priority!=3,x", "machine_id<7"}}[random.IntN(2)]
	}
	if sometimes() {
		o.Only = columns.TypesOf(datatypes.Submit, datatypes.Kill)
	}
	if sometimes() {
		o.From = datatypes.Micros(random.IntN(4))
	}
	if sometimes() {
		o.To = o.From + 1 + datatypes.Micros(random.IntN(8))
	}
	switch random.IntN(8) {
	case 0:
		o.Layout.TimeUnit = "s"
	case 1:
		o.Layout.EventTypes = "1=submit,07=kill,3=other"
	case 3:
		o.Layout.TaskColumns, o.Layout.EventTypes = "job_name=collection_id,task_name=instance_index", "1=submit,*=other"
	case 2:
		o.Layout.TaskColumns = "type=none"
	}
	return o
}

// outcome is all that a reading gives.
type outcome struct {
	Rows   []inputtest.Row
	Report input.Report
	Err    error
}

func readOutcome(t *testing.T, content string, o inputtest.Request, fast bool) (got outcome) {
	got.Report, got.Err = input.ReadStream(t, strings.NewReader(content), o.Options(t), !fast, func(b *rows.Block) {
		got.Rows = append(got.Rows, inputtest.Rows(b)...)
	})
	// The report may also have the names of rows that were not delivered.
	maps.DeleteFunc(got.Report.Names, func(id datatypes.JobID, _ string) bool {
		return !slices.ContainsFunc(got.Rows, func(r inputtest.Row) bool { return r.Job == id })
	})
	if len(got.Report.Names) == 0 {
		got.Report.Names = nil
	}
	return got
}

// readBothWays fails unless the fast path changes nothing.
func readBothWays(t *testing.T, content string, o inputtest.Request) outcome {
	t.Helper()
	slow := readOutcome(t, content, o, false)
	sameError := cmp.Comparer(func(a, b error) bool { return fmt.Sprint(a) == fmt.Sprint(b) })
	if diff := cmp.Diff(slow, readOutcome(t, content, o, true), sameError); diff != "" {
		t.Fatalf("with %+v, on\n%s\n(-slow +fast):\n%s", o, content, diff)
	}
	return slow
}

// someTable has mostly plain rows, as JSON Lines or with any delimiter, and its columns in any order.
func someTable(random *rand.Rand, table spec.Table) string {
	titles := []string{"time", "collection_id", "type", "instance_index", "collection_type", "priority", "machine_id"}
	if table == spec.Jobs {
		titles = slices.Delete(titles, 3, 4)
	}
	random.Shuffle(len(titles), func(i, j int) { titles[i], titles[j] = titles[j], titles[i] })
	odd := []string{"", "", "-1", "07", "00", "1.0", "11", "256", "2", "x", "null", "2147483648", "9999999999999999", "9223372036854775807", "1 2", `\"`, `"3"`, `"a,b"`, `""`, ` 4`, "\uFEFF5"}
	value := func(title string) string {
		switch {
		case random.IntN(25) == 0:
			return odd[random.IntN(len(odd))]
		case title == "collection_type":
			return strconv.Itoa(random.IntN(5) / 4)
		}
		return strconv.Itoa(random.IntN(9))
	}
	delimiter := []string{",", ";", "\t", "|", " ", "  ", "json", "json", "json"}[random.IntN(9)]
	lineEnd, quoted := []string{"\n", "\r\n"}[random.IntN(2)], random.IntN(2) == 0
	var text strings.Builder
	if delimiter != "json" {
		text.WriteString(strings.Join(titles, delimiter) + lineEnd)
	}
	for range 30 {
		var cells []string
		for _, title := range titles {
			switch cell := value(title); {
			case random.IntN(60) == 0:
			case delimiter != "json":
				cells = append(cells, cell)
			case quoted:
				cells = append(cells, `"`+title+`":"`+cell+`"`)
			default:
				cells = append(cells, `"`+title+`": `+cell)
			}
		}
		if delimiter == "json" {
			text.WriteString("{" + strings.Join(cells, ",") + "}" + lineEnd)
		} else {
			text.WriteString(strings.Join(cells, delimiter) + lineEnd)
		}
	}
	return text.String()
}

func TestTheFastPathChangesNothing(t *testing.T) {
	const rounds = 1000
	random, good := rand.New(rand.NewPCG(3, 4)), int64(0)
	for range rounds {
		o := someOptions(random)
		good += readBothWays(t, someTable(random, o.Table), o).Report.Rows
	}
	if good < 10*rounds {
		t.Errorf("only %d rows were good, so the test says little", good)
	}
}

// FuzzFastPath checks the fast path of each format against the slow one, under all settings.
func FuzzFastPath(f *testing.F) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		f.Add(someTable(random, someOptions(random).Table), seed)
	}
	f.Add(inputtest.Both, uint64(0))
	f.Add(longObject+strings.Replace(longObject, "0.0125", "-1e5", 1), uint64(0))
	f.Add(`{"x":["a\"",{"time":1}], "time":"1","type":0,"collection_id":2}`+"\n"+`{"x":["",{"time":2}], "time":"07","type":6,"collection_id":0}`, uint64(0))
	f.Fuzz(func(t *testing.T, content string, seed uint64) {
		readBothWays(t, content, someOptions(rand.New(rand.NewPCG(seed, 0))))
	})
}

func TestShapesHoldOptionalFields(t *testing.T) {
	c, decoder, decode := input.OpenChunk(t, instanceEvents(), inputtest.Request{Columns: []columns.Column{inputtest.Priority}}.Options(t))
	decode()
	if length, lines := decoder.Scanner.Scan(c.Data); length != len(c.Data) {
		t.Errorf("the second time, line %d has no known shape", lines+1)
	}
}
