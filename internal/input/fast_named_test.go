package input_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/inputtest"
)

// dice makes the choices of a random log. One cell in rarity is odd.
type dice struct {
	*rand.Rand
	rarity int
}

func newDice(seed uint64) dice {
	random := rand.New(rand.NewPCG(seed, 1))
	return dice{random, []int{8, 100, 1 << 30}[random.IntN(3)]}
}

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }

func (d dice) mostly(usual string, odd ...string) string {
	if d.IntN(d.rarity) == 0 {
		return d.pick(odd...)
	}
	return usual
}

// clock returns a function that spells ever later times, which pass a midnight and perhaps a change of clocks in Paris.
func (d dice) clock(layouts ...string) func() string {
	at, _ := time.Parse(time.DateTime, d.pick("2024-03-30 22:00:00", "2024-10-26 22:00:00", "2024-02-28 23:00:00", "1969-12-31 23:00:00"))
	at = at.In(time.FixedZone("", []int{0, 0, 3600, -19800}[d.IntN(4)]))
	layout := d.pick(layouts...)
	return func() string {
		at = at.Add(time.Duration(d.Int64N(200e9)))
		usual := at.Format(layout)
		return d.mostly(usual, "", " "+usual, usual+" ", usual+"Z", usual[:16], usual[:17]+"60", usual[:11]+"24:00:00", at.Format(d.pick(layouts...)), "17", "soon")
	}
}

// someNamedLog has names, date-times and words for types, as CSV or as JSON Lines, or else is sacct's.
func someNamedLog(seed uint64) string {
	d := newDice(seed)
	if seed%4 == 0 {
		return someSacctLog(d)
	}
	name := func(usual ...string) string {
		return d.mostly(d.pick(usual...), "", " ", " a", "a ", "\xff", "\uFEFFa", `a"b`, `a\b`, "a,b", "a\nb", "a\x00", "NA", "7", "\u00a0")
	}
	cells := map[string]func() string{
		"ts": d.clock(time.DateTime, time.RFC3339, time.RFC3339Nano, "2006-01-02 15:04:05.000000", "2006-01-02T15:04:05.0000000-0700", "2006-01-02 15:04:05.999 -07"),
		"app": func() string {
			return name("a", "é", "sixteen-bytes-16", "sixteen-bytes-16+", "sixteen-bytes-16-", fmt.Sprint("job-", d.IntN(99)))
		},
		"step": func() string { return name("1", "2", "x", "ü") },
		"what": func() string { return name("queued", "queued", "done", "started") },
		"n": func() string {
			return d.mostly(fmt.Sprint(d.IntN(300)), "", "-1", "07", "1.0", " 4", "x", "12345678901234567")
		},
	}
	titles := []string{"ts", "app", "step", "what", "n"}
	d.Shuffle(len(titles), func(i, j int) { titles[i], titles[j] = titles[j], titles[i] })
	form, delimiter, lineEnd := d.pick("bare", "quoted", "JSON"), d.pick(",", ",", "\t", ", "), d.pick("\n", "\r\n")
	var log strings.Builder
	if form != "JSON" {
		log.WriteString(strings.Join(titles, delimiter) + lineEnd)
	}
	for range 200 {
		var row []string
		for _, title := range titles {
			switch cell := cells[title](); {
			case form == "JSON":
				value, _ := json.Marshal(cell)
				row = append(row, fmt.Sprintf("%q:%s", d.mostly(title, "other"), d.mostly(string(value), "null", "12", `"\u0061"`, `"`+cell+`"`)))
			case form == "quoted" || strings.ContainsAny(cell, "\",\n"):
				row = append(row, `"`+strings.ReplaceAll(cell, `"`, `""`)+`"`)
			default:
				row = append(row, cell)
			}
		}
		if form == "JSON" {
			log.WriteString("{" + strings.Join(row, ",") + "}" + lineEnd)
		} else {
			log.WriteString(strings.Join(row, delimiter) + lineEnd)
		}
	}
	return log.String()
}

func someSacctLog(d dice) string {
	const header = "JobID|JobName|User|Submit|Start|End|Partition|AllocCPUS|State\n"
	log, now := []byte(header), d.clock("2006-01-02T15:04:05")
	for i := range 200 {
		id := d.mostly(fmt.Sprint(i+1, d.pick("", "", "_3")), "7.batch", "7_[1-3]", "7+0", "07", " 7", "", "x", "7_", "JobID", "7_3.0")
		log = fmt.Appendf(log, "%s|%s|%s|%s|%s|%s|%s|%s|%s\n", id, d.mostly("train", "a|b", `"half`, `"whole"`, "a\nb", ""),
			d.mostly(d.pick("ada", "bo", "zoë"), "", " ada", "ada ", `"ada"`, "\xff"), now(), d.mostly(now(), "Unknown", "None"), d.mostly(now(), "Unknown"),
			d.mostly(d.pick("short", "long"), "", "a,b"), d.mostly("4", "", "1K", "x"), d.pick("COMPLETED", "FAILED", "CANCELLED by 7", "PENDING"))
	}
	return string(log)
}

// someNamedOptions are for the log of the same seed.
func someNamedOptions(seed uint64) inputtest.Request {
	d := newDice(seed)
	sometimes := func() bool { return d.IntN(3) == 0 }
	o := inputtest.Request{KeepGoing: d.IntN(8) > 0, NegativeTimes: sometimes(), NeedTask: sometimes(), Layout: datatypes.Layout{TimeZone: d.pick("", "Europe/Paris")}}
	o.Layout.RepeatedHour, o.Layout.Decimal = d.pick("", "earlier", "later"), d.pick("", "", "point", "comma")
	o.SkipTask = !o.NeedTask && sometimes()
	if sometimes() {
		o.From, o.To = 1709164800e6, 1729994400e6 // Each lies within some logs.
	}
	if seed%4 == 0 {
		if sometimes() {
			for _, name := range strings.Fields("queue cores wait_s run_s ending") {
				o.Columns = append(o.Columns, columns.Column{Name: name, BatchLog: true})
			}
		}
		return o
	}
	o.Layout.TaskColumns = "time=ts," + d.pick("job_name=app,task_name=step", "job_name=app,task=n", "job=n,task_name=step") + ",type=" + d.pick("what", "what", "none")
	o.Layout.EventTypes = d.pick("queued=submit,*=other", "queued=submit,done=finish,started=other")
	if sometimes() {
		o.Only = columns.TypesOf(datatypes.Submit)
	}
	if sometimes() {
		o.Columns = []columns.Column{{Name: "n", Kind: columns.Number}, {Name: "step"}}
	}
	return o
}

func TestTheFastPathChangesNothingInALogWithNames(t *testing.T) {
	const rounds = 600
	var good int64
	for seed := range uint64(rounds) {
		good += readBothWays(t, someNamedLog(seed), someNamedOptions(seed)).Report.Rows
	}
	if good < 80*rounds {
		t.Errorf("only %d rows were good, so the test says little", good)
	}
}

// FuzzNamedFastPath is FuzzFastPath for names, date-times and words.
func FuzzNamedFastPath(f *testing.F) {
	for seed := range uint64(24) {
		f.Add(strings.Join(strings.SplitAfter(someNamedLog(seed), "\n")[:20], ""), seed)
	}
	f.Fuzz(func(t *testing.T, content string, seed uint64) { readBothWays(t, content, someNamedOptions(seed)) })
}
