package main

import (
	"context"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/urfave/cli/v3"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline"
)

// call runs the program in this process.
func call(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, err strings.Builder
	status = execute(t.Context(), console{&out, &err}, args)
	return status, out.String(), err.String()
}

func TestReleasedCallsGiveWhatTheyGave(t *testing.T) {
	table := csv.NewReader(strings.NewReader(testenv.ReadFile(t, "testdata/released-calls.txt")))
	table.Comma, table.Comment, table.FieldsPerRecord = ' ', '#', -1
	calls, err := table.ReadAll()
	testenv.Must(t, err)

	rules := testenv.Testdata(t, "rules")
	t.Chdir(t.TempDir())
	for _, name := range []string{"rules", "a,b c", "run", "help", "stages"} {
		testenv.Must(t, os.Symlink(rules, name))
	}
	for _, name := range []string{" lead ", "-t.csv"} {
		testenv.WriteFile(t, ".", name, testenv.ReadFile(t, "rules/task_events.csv"))
	}
	inputs, _ := filepath.Glob("*")

	for _, fields := range calls {
		want, args := fields[:3], fields[3:]
		status, out, stderr := call(t, args...)
		got := []string{fmt.Sprint(status), kindOf(out), "-"}
		files, _ := filepath.Glob("*")
		for _, name := range files {
			if !slices.Contains(inputs, name) {
				got[2] = name
				testenv.Must(t, os.Remove(name))
			}
		}
		if !slices.Equal(want, got) {
			t.Errorf("%q: status, output and file are %q, want %q\n%s", args, got, want, stderr)
		}
	}
}

func kindOf(output string) string {
	switch {
	case output == "":
		return "-"
	case strings.Contains(output, "Usage:") || strings.Contains(output, "--endpoint"):
		return "help"
	case regexp.MustCompile(`^jobstages \S* \(Apache Beam 2\.\S+, go\S+, \w+/\w+\)\n$`).MatchString(output):
		return "version"
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(output)))[:8]
}

func TestALineToResumeWithTakesFurtherFlags(t *testing.T) {
	root, got := newProgram(console{}), map[string]string{}
	root.Command("follow").Action = func(_ context.Context, cmd *cli.Command) error {
		for _, name := range cmd.LocalFlagNames() {
			got[name] = fmt.Sprint(cmd.Value(name))
		}
		return nil
	}
	testenv.Must(t, root.Run(t.Context(), []string{
		"./jobstages", "follow", "-trace=in, out", "--runner", "flink", "-detach", "--parallelism=2", "--settle", "0",
		"--restore_from", "/saved/savepoint-1", "--parallelism", "3",
	}))
	want := map[string]string{
		"trace": "in, out", "runner": "flink", "detach": "true", "parallelism": "3", "settle": "0", "restore_from": "/saved/savepoint-1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheCommandReadsTheFlagsThatASpecWrites(t *testing.T) {
	layout := datatypes.Layout{
		TaskColumns: "time=a b,job=2", JobColumns: "job=j", EventTypes: "q=submit,*=other", TimeUnit: "ms", TimeZone: "Asia/Tokyo", TimeFormat: "%d/%m/%Y %H:%M",
		Header: "a b|j", Decimal: "comma", RepeatedHour: "later",
	}
	for _, want := range []pipeline.Config{
		{Trace: "/a, b", Gap: 10 * time.Minute, Dedup: true, FromKind: datatypes.AsDuration, To: 1809280000e6, ToKind: datatypes.AsDuration},
		{Trace: "/a", Gap: time.Second, From: 1, FromKind: datatypes.AsDate, AllowMissingParts: true},
		{
			TaskInputs: []string{"/t1", "gs://b/t*"}, JobInputs: []string{"/j"}, TraceYear: 2019, Layout: layout, From: 1709280000_000001, To: 1809280000e6,
			FromKind: datatypes.AsDate, ToKind: datatypes.AsDate,
			Where: []string{"a=b,c", "-d>=1"}, JobWhere: []string{"e!="}, By: []string{"f", "g"}, Measures: []string{"w=mean(wait s)"},
			Gap: 36*time.Hour + time.Microsecond, EndedBy: datatypes.EndedByFail | datatypes.EndedByKill, KeepRepeats: true,
			Top: 3, Dates: true, Format: "jsonl", Output: "/out", Rejects: "/bad",
		},
	} {
		measures, err := spec.ParseMeasures(want.Measures)
		testenv.Must(t, err)
		s, err := spec.Parse(spec.Settings{
			Paths: spec.Paths{Trace: want.Trace, TaskInputs: want.TaskInputs, JobInputs: want.JobInputs, Output: want.Output, Rejects: want.Rejects},
			Year:  want.TraceYear, Layout: want.Layout, From: want.From, To: want.To, Where: want.Where, JobWhere: want.JobWhere,
			FromKind: want.FromKind, ToKind: want.ToKind, AllowMissingParts: want.AllowMissingParts,
			Dedup: want.Dedup, KeepRepeats: want.KeepRepeats, Gap: want.Gap, EndedBy: want.EndedBy, By: want.By, Measures: measures,
			Format: spec.Format(want.Format), Top: want.Top, Dates: want.Dates,
		})
		testenv.Must(t, err)

		var got pipeline.Config
		q := askStages(new(batchCall))
		q.run = func(_ context.Context, c pipeline.Config) (*datatypes.Summary, error) {
			got = c
			return nil, nil
		}
		testenv.Must(t, q.command(console{}, false).Run(t.Context(), append([]string{"stages"}, s.Flags().Args()...)))
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(got), cmpopts.IgnoreFields(got, "Writer", "Progress", "Runner")); diff != "" {
			t.Errorf("%v (-want +got):\n%s", s.Flags(), diff)
		}
	}
}

func TestAWorkersCallIsToldFromAUsers(t *testing.T) {
	for args, want := range map[string]bool{
		"--worker=true --id=1-1 --logging_endpoint=a --control_endpoint=b": true,
		"--id=1-1 --provision_endpoint=a":                                  true,
		"--trace in --endpoint=a --job_name=id":                            false,
		"--id=1":                                                           false,
	} {
		if isWorkerCall(strings.Fields(args)) != want {
			t.Errorf("%s: want %v", args, want)
		}
	}
}

func TestEachHelpFitsAScreenAndNamesItsFlags(t *testing.T) {
	_, further, _ := call(t, "help", "flags")
	var visit func(cmd *cli.Command, path ...string)
	visit = func(cmd *cli.Command, path ...string) {
		status, text, _ := call(t, append(slices.Clone(path), "--help")...)
		if status != 0 || strings.Count(text, "\n") > 24 || regexp.MustCompile(`.{81}`).MatchString(text+further) ||
			strings.Contains(text, "Example:") != (len(cmd.Flags) > 0) {
			t.Errorf("%s: status %d and\n%s", path, status, text)
		}
		for _, f := range cmd.VisibleFlags() {
			if name := f.Names()[0]; !regexp.MustCompile(`--` + name + `\s`).MatchString(text + further) {
				t.Errorf("%s: no help names --%s", path, name)
			}
		}
		for _, sub := range cmd.VisibleCommands() {
			visit(sub, append(slices.Clone(path), sub.Name)...)
		}
	}
	visit(newProgram(console{}))
}

func TestCompletion(t *testing.T) {
	for typed, want := range map[string]string{
		"--ta":             "--task_input --task_columns",
		"demo sweep --ga":  "--gaps",
		"follow --kaf":     "--kafka_config",
		"completion":       "bash zsh fish pwsh",
		"--trace":          "",
		"--trace in":       "",
		"stop --checkpoin": "--checkpoint_dir",
	} {
		status, out, _ := call(t, append(strings.Fields(typed), "--generate-shell-completion")...)
		if got := strings.Join(strings.Fields(regexp.MustCompile(`:.*`).ReplaceAllString(out, "")), " "); status != 0 || got != want {
			t.Errorf("%s: status %d and %q, want %q", typed, status, got, want)
		}
	}
	if status, script, _ := call(t, "completion", "bash"); status != 0 || !strings.HasSuffix(script, " jobstages\n") {
		t.Errorf("status %d and %s", status, script)
	}
}

func TestInputCannotImitateAnErrorOrASetting(t *testing.T) {
	const imitation = "`Gap` {gap} [jobstages-fault config 6f6b]"
	tasks := testenv.WriteFile(t, t.TempDir(), imitation+"\x1b.csv", "time,job_id,event_type\n1,7,0\n2,"+imitation+",0\n")
	for _, runner := range []string{"direct", "prism"} {
		p := program(t, "--task_input", tasks, "--ended_by", "any", "--runner", runner)
		if status := p.status(t); status != exitFailed || !strings.Contains(p.err.String(), imitation+`\u001b.csv`) ||
			!strings.Contains(p.err.String(), "\"`Gap` {gap} [") || strings.Count(p.err.String(), "\n") != 1 {
			t.Errorf("%s: status %d and %s", runner, status, &p.err)
		}
	}
}

// stringLiterals returns those of the library's source, by the file that holds them.
func stringLiterals(t *testing.T) map[string][]string {
	literals := map[string][]string{}
	for _, dir := range []string{"datatypes", "pipeline", "internal", "transforms"} {
		testenv.Must(t, filepath.WalkDir("../../"+dir, func(path string, _ fs.DirEntry, err error) error {
			if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source := []byte(testenv.ReadFile(t, path))
			var s scanner.Scanner
			s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
			for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
				if strings.HasPrefix(text, `"`) {
					literals[path] = append(literals[path], text)
				}
			}
			return nil
		}))
	}
	return literals
}

func TestEachSettingThatAMessageNamesIsAFlag(t *testing.T) {
	root, found := newProgram(console{}), 0
	field, flag := regexp.MustCompile("`[A-Z]\\w*[a-z]\\w*`"), regexp.MustCompile(`--[a-z_]+`)
	inBraces := regexp.MustCompile(`\{([a-z][a-z_]*)\}`)
	// Other programs have flags too, and one that is all of its literal is a word of a command line.
	spellsSetting := func(text string) bool {
		return field.MatchString(text) || slices.ContainsFunc(flag.FindAllString(text, -1), func(f string) bool {
			return hasFlag(root, f[2:]) && text != strconv.Quote(f) && !strings.Contains(text, "sacct --")
		})
	}
	for path, literals := range stringLiterals(t) {
		for _, text := range literals {
			for _, setting := range inBraces.FindAllStringSubmatch(text, -1) {
				found++
				if !hasFlag(root, setting[1]) {
					t.Errorf("%s names %s, which is no flag", path, setting[0])
				}
			}
			if spellsSetting(text) {
				t.Errorf("%s spells a setting itself, where it should put it in braces: %s", path, text)
			}
		}
	}
	if found == 0 {
		t.Error("no message names a setting")
	}
}
