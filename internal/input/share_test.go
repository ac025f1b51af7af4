package input_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

// someLogs have rows with the times 0, 1, 2 and so on, and one bad row in the middle.
func someLogs(n int) map[string]string {
	logs := map[string]string{}
	for name, form := range map[string][2]string{
		"plain":      {"", "%d,,1,7,,0,ann,0,2,,,,\n"},
		"JSON Lines": {"", `{"time":%d,"type":0,"collection_id":2}` + "\n"},
		"comments":   {strings.Repeat("# note\n", 300) + inputtest.ShortTitles, "%d,1,2,0\r\n"},
		"line ends":  {"note," + inputtest.ShortTitles, "\"a\n,7,7,7,0\n\"\"b\",%d,1,2,0\n"},
		"in doubt":   {"note," + inputtest.ShortTitles, "\",\n,7,7,7,0\n,\",%d,1,2,0\n"},
	} {
		content := []byte(form[0])
		for i := range n {
			content = fmt.Appendf(content, form[1], i)
			if i == n*2/3 {
				content = append(content, "bad\n"...)
			}
		}
		logs[name] = string(content)
	}
	return logs
}

func TestSharesHoldEachRowOnce(t *testing.T) {
	for _, n := range []int{3, 60_000} {
		logs := someLogs(n)
		logs["gzip"] = inputtest.Gzip(logs["plain"])
		logs["Parquet"] = inputtest.JobsAsParquet(t, new(int64(1)), new(int64(2)), new(int64(3)), nil, new(int64(5)), new(int64(6)), new(int64(7)))
		for name, content := range logs {
			want, wantReport, err := inputtest.Read(t, "f", content, inputtest.Request{KeepGoing: true})
			testenv.Must(t, err)
			_, _, wantErr := inputtest.Read(t, "f", content, inputtest.Request{})
			const count = 5
			var got []inputtest.Row
			var rejects []rows.Reject
			var gotErr error
			busy := 0
			for i := range count {
				found, report, err := inputtest.Read(t, "f", content, inputtest.Request{KeepGoing: true, Share: input.Share{i, count}})
				testenv.Must(t, err)
				got, rejects, busy = append(got, found...), append(rejects, inputtest.Rejects(t, report)...), busy+min(len(found), 1)
				_, _, err = inputtest.Read(t, "f", content, inputtest.Request{Share: input.Share{i, count}})
				gotErr = cmp.Or(gotErr, err)
			}
			if !slices.EqualFunc(want, got, sameEvent) || !slices.Equal(inputtest.Rejects(t, wantReport), rejects) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
				t.Errorf("%s: %d rows of %d, rejects %v, error %v; want %v", name, len(got), len(want), rejects, gotErr, wantErr)
			}
			if n > count && busy < count-1 && name != "gzip" && name != "in doubt" {
				t.Errorf("%s: only %d shares have rows", name, busy)
			}
		}
	}
}

func TestCoresReadTheSharesOfOneFile(t *testing.T) {
	usual := *input.MinShareBytes
	t.Cleanup(func() { *input.MinShareBytes = usual })
	for _, n := range []int{3, 60_000} {
		logs := someLogs(n)
		logs["gzip"] = inputtest.Gzip(logs["plain"])
		logs["some lone returns"] = strings.Replace(logs["plain"], "\n", "\r", 2)
		logs["returns in cells"] = strings.ReplaceAll(logs["line ends"], "7,0\n", "7,0\n\r")
		logs["two bad rows"] = strings.Replace(logs["plain"], fmt.Sprintf("\n%d,", n/3), "\nworse,", 1)
		for name, content := range logs {
			for _, content := range []string{content, strings.Replace(content, "bad\n", "", 1)} {
				*input.MinShareBytes = usual
				want, wantReport, wantErr := inputtest.Read(t, "f", content, inputtest.Request{})
				*input.MinShareBytes = 1
				got, report, err := inputtest.Read(t, "f", content, inputtest.Request{})
				report.Path = wantReport.Path
				if diff := gocmp.Diff(wantReport, report); !slices.EqualFunc(want, got, sameEvent) || diff != "" || fmt.Sprint(err) != fmt.Sprint(wantErr) {
					t.Errorf("%s: %d rows of %d, error %v; want %v\n%s", name, len(got), len(want), err, wantErr, diff)
				}
			}
		}
	}
}

func TestOnlyAppendingMayChangeAFileWhileItIsRead(t *testing.T) {
	content := strings.Repeat(inputtest.Both, 20_000)
	for name, now := range map[string]string{
		"appended":   content + inputtest.Both,
		"touched":    content,
		"truncated":  content[:len(content)/2],
		"one digit":  "6" + content[1:],
		"and longer": "6" + content[1:] + inputtest.Both,
		"other rows": strings.Repeat(inputtest.ShortTitles, 100_000),
	} {
		path := testenv.WriteFile(t, t.TempDir(), "f", content)
		testenv.Must(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
		change := sync.OnceValue(func() error { return os.WriteFile(path, []byte(now), 0) })
		_, err := input.Read(t.Context(), []store.File{{Name: "f", Path: path}}, inputtest.Request{}.Options(t), func(*rows.Block) { _ = change() })
		testenv.Must(t, change())
		if fine := strings.HasPrefix(now, content); (fine && err != nil) || (!fine && !errors.Is(err, input.ErrChanged)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAChangeIsSeenInAnyShare(t *testing.T) {
	usual := *input.MinShareBytes
	t.Cleanup(func() { *input.MinShareBytes = usual })
	*input.MinShareBytes = 1
	const count = 100_000
	content := someLogs(count)["plain"]
	content = strings.Replace(content, "bad\n", "", 1)
	for _, row := range []int{10, count * 3 / 4} {
		path := testenv.WriteFile(t, t.TempDir(), "f", content)
		testenv.Must(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
		var changeErr error
		sink := func(b *rows.Block) {
			if slices.ContainsFunc(b.Times, func(t datatypes.Micros) bool { return int(t) == row }) {
				changeErr = overwrite(path, strings.Index(content, fmt.Sprintf("\n%d,", row))+1)
			}
		}
		_, err := input.Read(t.Context(), []store.File{{Name: "f", Path: path, Size: int64(len(content))}}, inputtest.Request{}.Options(t), sink, sink)
		if testenv.Must(t, changeErr); !errors.Is(err, input.ErrChanged) {
			t.Errorf("at row %d: got %v", row, err)
		}
	}
}

func overwrite(path string, offset int) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteAt([]byte("9"), int64(offset))
	return errors.Join(err, f.Close())
}

func sameEvent(a, b inputtest.Row) bool {
	return a.Time == b.Time && a.Job == b.Job && a.Task == b.Task && a.Type == b.Type
}
