package columns_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv"
)

// valueCase wants the rows' times, or their one value, parted by spaces; or else, after "!", part of the error.
type valueCase struct {
	o             inputtest.Request
	content, want string
}

func checkValues(t *testing.T, cases []valueCase) {
	t.Helper()
	for _, tc := range cases {
		if tc.o.Layout.TaskColumns == "" && !strings.Contains(tc.content, "JobID") {
			tc.o.Layout.TaskColumns = "type=none"
		}
		rows, report, err := inputtest.ReadInOrder(t, tc.content, tc.o)
		var got []string
		for _, r := range rows {
			if got = append(got, r.Values...); r.Values == nil {
				got = append(got, fmt.Sprint(int64(r.Time)))
			}
		}
		cause, wantsError := strings.CutPrefix(tc.want, "!")
		switch {
		case err != nil && (!wantsError || !strings.Contains(fault.Of(err).AsFlags(), cause)):
			t.Errorf("%.80q: %s\nwant %s", tc.content, fault.Of(err).AsFlags(), tc.want)
		case err == nil && (strings.Join(got, " ") != tc.want || len(report.Warnings) > 0):
			t.Errorf("%.80q: got %.80s with the warnings %v\nwant %s", tc.content, got, report.Warnings, tc.want)
		}
	}
}

func with(l datatypes.Layout) inputtest.Request { return inputtest.Request{Layout: l} }

func TestABareTimeIsARecentDateOrHasAUnit(t *testing.T) {
	type row struct {
		Time int64 `parquet:"time"`
		Job  int64 `parquet:"job"`
	}
	const date = "it is 2024-03-04T09:00:00Z"
	var cases []valueCase
	for number, want := range map[int64]string{
		1709542800: "!--time_unit s " + date, 1709542800e3: "!--time_unit ms " + date, 1709542800e9: "!--time_unit ns " + date,
		0: "!set --time_unit", columns.Year1990 - 1: "!set --time_unit", columns.Year2100: "!set --time_unit",
		columns.Year1990: "631152000000000", columns.Year2100 - 1: "4102444799999999",
	} {
		// The rows before it have the fast paths running, and lie outside the range.
		o := inputtest.Request{To: columns.Year1990 + 1}
		if number > columns.Year1990 {
			o = inputtest.Request{From: inputtest.Nine + 1}
		}
		var table []row
		text, objects := "time,job\n", ""
		for i := range 50 {
			r := row{int64(inputtest.Nine), 1}
			if i == 40 {
				r.Time = number
			}
			table = append(table, r)
			text, objects = text+fmt.Sprintf("%d,1\n", r.Time), objects+fmt.Sprintf(`{"time":%d,"job":1}`+"\n", r.Time)
		}
		named := o
		named.Layout.TaskColumns = "job_name=job,type=none"
		cases = append(cases, valueCase{o, text, want}, valueCase{named, text, want}, valueCase{o, objects, want}, valueCase{o, inputtest.Parquet(t, table), want})
	}
	checkValues(t, append(cases, []valueCase{
		{content: "time,job\n1709542800.25,1\n", want: "!--time_unit s " + date},
		{content: "time_us,job\n5,1\n", want: "5"},
		{content: "time,collection_id\n5,1\n", want: "5"},
		{with(datatypes.Layout{TimeUnit: "us"}), "time,job\n5,1\n", "5"},
		{inputtest.Request{KeepGoing: true}, "time,job\n1709542800000,1\n", "!--time_unit ms"},
	}...))
}

func TestABoundOnALogWithDatesIsADate(t *testing.T) {
	const dated, numbers, refused = "time,job\n2024-03-04T09:00Z,1\n", "time_s,job\n1709542800,1\n", " must be a date-time"
	checkValues(t, []valueCase{
		{inputtest.Request{From: 86400e6}, dated, "!--from" + refused},
		{inputtest.Request{To: 86400e6}, dated, "!--to" + refused},
		{inputtest.Request{From: 86400e6}, numbers, "!--from" + refused},
		{inputtest.Request{To: 86400e6}, numbers, "!--to" + refused},
		{inputtest.Request{FromKind: datatypes.AsDuration}, dated, "!--from" + refused},
		{inputtest.Request{From: 400 * 86400e6, FromKind: datatypes.AsDuration}, dated, "!--from" + refused},
		{inputtest.Request{FromKind: datatypes.AsDate, NegativeTimes: true}, dated + "1969-03-04T09:00Z,1\n", "1709542800000000"},
		{inputtest.Request{FromKind: datatypes.AsDuration, NegativeTimes: true}, "time_us,job\n-1,1\n0,1\n", "0"},
		{inputtest.Request{From: 86400e6}, numbers + "7,1\n", "1709542800000000"},
	})
}

func TestADateLacksNothingThatMatters(t *testing.T) {
	const sacct = "JobID|User|Submit\n1|ann|"
	checkValues(t, []valueCase{
		{content: sacct + "2024-03-04\n", want: "!has no time of day"},
		{content: sacct + "2024-03-04 00:00\n", want: "1709510400000000"},
		{with(datatypes.Layout{TimeFormat: "%d.%m.%Y"}), sacct + "04.03.2024\n", "!has no time of day"},
		{content: "time,job\n2024-03-04,1\n", want: "1709510400000000"},
		{with(datatypes.Layout{TimeFormat: "%Y/%m/%d"}), "time,job\n24/03/04,1\n", "!%y is for two"},
		{with(datatypes.Layout{TimeFormat: "%y/%m/%d"}), "time,job\n24/03/04,1\n", "1709510400000000"},
	})
}

func TestATimeThatCameTwiceNeedsAFlag(t *testing.T) {
	const log = "time,job\n2024-10-27 01:30:00,1\n2024-10-27 02:30:00,2\n"
	in := func(hour string) inputtest.Request {
		return with(datatypes.Layout{TimeZone: "Europe/Paris", RepeatedHour: hour})
	}
	before, fromLater, otherJob := in(""), in(""), in("")
	before.To, fromLater.From, otherJob.Where = 1729989000e6, 1729992600e6, []string{"job=1"}
	checkValues(t, []valueCase{
		{in(""), log, "!line 3: the time \"2024-10-27 02:30:00\" was shown twice"},
		{in("earlier"), log, "1729985400000000 1729989000000000"},
		{in("later"), log, "1729985400000000 1729992600000000"},
		{in(""), "time,job\n2024-10-27 02:30:00 CET,1\n", "1729992600000000"},
		{before, log, "1729985400000000"},
		{fromLater, log, "!--repeated_hour"},
		{otherJob, log, "1729985400000000 1729989000000000"},
	})
}

func TestTheDecimalMark(t *testing.T) {
	mark := func(name string) inputtest.Request {
		return inputtest.Request{Layout: datatypes.Layout{Decimal: name, TimeUnit: "s"}, Columns: []columns.Column{{Name: "n", Kind: columns.Number}}}
	}
	table := func(delimiter string, values ...string) string {
		return strings.ReplaceAll("time|job|n\n1|1|"+strings.Join(values, "\n1|1|")+"\n", "|", delimiter)
	}
	objects := func(values ...string) string {
		return `{"time":1,"job":1,"n":` + strings.Join(values, "}\n"+`{"time":1,"job":1,"n":`) + "}\n"
	}
	type typed struct {
		Time int64   `parquet:"time"`
		Job  int64   `parquet:"job"`
		N    float64 `parquet:"n"`
	}
	const doubt, other = "!set --decimal to point or comma", "!does not have the decimal mark that --decimal gives"
	nested := mark("comma")
	nested.Columns[0].Name = "a.n"
	far := strings.Repeat("7\n1\t1\t", 100_000)
	checkValues(t, []valueCase{
		{mark(""), table(";", "0,5", "1.5", "0.125", "1234.567", "1.2345"), "0.5 1.5 0.125 1234.567 1.2345"},
		{mark(""), table(";", "-1.200"), doubt},
		{mark(""), table("\t", "1,200"), doubt},
		{mark(""), table("\t", "1.200", "0.5"), "1.2 0.5"},
		{mark(""), table("\t", "1.200", far+"0,5"), doubt},
		{mark(""), table("\t", "0,5", far+"1.200"), doubt},
		{mark(""), table("\t", "1.200,5"), "!set --decimal"},
		{mark(""), objects(`"0,5"`, `"1.200"`), doubt},
		{mark("comma"), table(";", "1.200", "1,200", "-1.200.300,25", "1,5E+03", "7", "NA"), "1200 1.2 -1200300.25 1500 7 "},
		{mark("point"), table(";", "1.200", "1,200", "1,200,300.25", ".5"), "1.2 1200 1200300.25 0.5"},
		{mark("comma"), table(";", "0.5"), other},
		{mark("comma"), table(";", "0.500"), other},
		{mark("comma"), table(";", "1,5.000"), other},
		{mark("point"), table(";", "1234,567"), other},
		{mark("comma"), objects(`"1.200"`), "1200"},
		{mark("comma"), objects(`1.125`, `1.125`, `"1.125"`, `"1.125"`, `0.5 `, `"0,5"`, `"1.125 "`, `"1\u002e125"`), "1.125 1.125 1125 1125 0.5 0.5 1125 1125"},
		{nested, strings.Repeat(`{"time":1,"job":1,"a":{"n":1.125}}`+"\n"+`{"time":1,"job":1,"a":{"n":"1.125"}}`+"\n", 2), "1.125 1125 1.125 1125"},
		{nested, `[{"time":1,"job":1,"a":{"n":1.125` + "\n}}]", "1.125"},
		{mark(""), objects(`1.200`, `"0,5"`), "1.2 0.5"},
		{mark("comma"), inputtest.Parquet(t, []typed{{1, 1, 1.125}}), "1.125"},
		{mark(""), table(",", "01:02:03", "2-00:00:01", "100:00:00", "0:00:01.50", "05:30.250"), "3723 172801 360000 1.5 330.25"},
		{mark(""), table(",", "05:30"), "!is not a number"},
		{mark(""), table(",", "1-24:00:00"), "!is not a number"},
		{mark(""), table(",", "00:60:00"), "!is not a number"},
		{mark(""), table(",", "1-05:30"), "!is not a number"},
		{with(datatypes.Layout{TimeUnit: "s"}), "time;job\n1.200;1\n", doubt},
		{with(datatypes.Layout{TimeUnit: "s"}), "time\tjob\n1.200\t1\n0,5\t1\n", doubt},
		{with(datatypes.Layout{TimeUnit: "s", Decimal: "comma"}), "time;job\n1.200;1.000\n1,200;1\n", "1200000000 1200000"},
	})

	var reports []input.Report
	for _, value := range []string{"1.200", "0,5"} {
		o := mark("")
		o.Layout.TaskColumns = "type=none"
		_, report, err := inputtest.Read(t, value+".tsv", table("\t", value), o)
		testenv.Must(t, err)
		reports = append(reports, report)
	}
	if err := input.Disagreement(reports, spec.Spec{}); !strings.Contains(fmt.Sprint(err), "up to 0,5.tsv, has decimal commas in the column n") {
		t.Errorf("two files of one table: got %v", err)
	}
}

func TestTheHeaderOfTheFlagsIsForFilesThatHaveNone(t *testing.T) {
	own := with(datatypes.Layout{Header: "app;ts", TaskColumns: "time=ts,job_name=app,type=none", TimeUnit: "us"})
	sacct := with(datatypes.Layout{Header: "User^|^JobID^|^Submit", TaskColumns: "task_name=JobID"})
	checkValues(t, []valueCase{
		{own, "a;1\nb;2\n", "1 2"},
		{own, "\uFEFF# a note\n\na;1\r\n\"b\n\";2", "1 2"},
		{own, "a;1\napp;ts\nb;2\n", "1 2"},
		{own, "app;ts\nb;2\n", "2"},
		{own, "ts,n,app\n2,7,b\n", "2"},
		{own, `{"ts":2,"app":"b"}`, "2"},
		{own, inputtest.Gzip("a;1\n"), "1"},
		{own, "", ""},
		{own, "a;1\nb\n", "!f, line 2: the row has 1 column, not 2"},
		{own, "a;1;2\n", "!f, line 1: the row has 3 columns, not 2; check that --header has"},
		{with(datatypes.Layout{Header: "JobID,User,Submit,JobName"}), "7|ann|1709542800|x\n", "!f lacks the delimiter that --header has"},
		{with(datatypes.Layout{Header: "app;when"}), "a;1\n", "!f (with --header as its first line) has no time column"},
		{with(datatypes.Layout{Header: "time,job"}), inputtest.Both, "5 9"},
		{sacct, "ann^|^7_[1-2]^|^1709542800\n^|^7_1.batch^|^1709542800\n", "1709542800000000 1709542800000000"},
	})
}
