//go:build peers

package pipeline

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
)

func runTool(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", args[0], err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestStagesAndSweepAreTheSameInOtherTools(t *testing.T) {
	dir, c := t.TempDir(), Config{Trace: testenv.Shared(t, "trace-2011"), EndedBy: datatypes.AnyJob}
	runTool(t, dir, []string{"TRACE=" + c.Trace}, "duckdb", "-bail", "-c", "SELECT 1;\n"+testenv.ReadFile(t, "testdata/stages.sql"))
	for name, run := range map[string]batchFunc{"stages.csv": RunStages, "sweep.csv": sweepOf(time.Millisecond, time.Minute, time.Hour)} {
		got, _ := outputOf(t, run, c)
		sameLines(t, name, testenv.ReadFile(t, filepath.Join(dir, name)), got)
	}
}

func TestTablesLoadWithTheirTypesInOtherTools(t *testing.T) {
	const pandas = `
import sys, pandas
path = sys.argv[1]
readers = {"csv": pandas.read_csv, "jsonl": lambda path: pandas.read_json(path, lines=True), "parquet": pandas.read_parquet}
table = readers[path.split(".")[-1]](path)
print(*(t.kind for t in table.dtypes), table.select_dtypes("int64").to_numpy().max())`
	for _, tc := range []struct {
		run            batchFunc
		duckDB, pandas string
	}{
		{RunStages, "BIGINT BIGINT BIGINT BIGINT BIGINT BIGINT BOOLEAN VARCHAR BOOLEAN", "i i i i i i b O b 9223372036854775807"},
		{sweepOf(time.Minute), "BIGINT BIGINT BIGINT BIGINT", "i i i i 6000000118"},
	} {
		for _, name := range []string{"table.csv", "table.jsonl", "table.parquet"} {
			dir := t.TempDir()
			outputOf(t, tc.run, Config{Trace: testenv.Testdata(t, "rules"), Output: filepath.Join(dir, name)})
			sameLines(t, name+" in DuckDB", tc.duckDB,
				runTool(t, dir, nil, "duckdb", "-list", "-noheader", "-c", "SELECT string_agg(column_type, ' ') FROM (DESCRIBE FROM '"+name+"')"))
			sameLines(t, name+" in pandas", tc.pandas, runTool(t, dir, nil, "python3", "-c", pandas, name))
		}
	}
}

func duckDB(t *testing.T, dir, query string) string {
	t.Helper()
	return runTool(t, dir, []string{"TRACE=" + testenv.Shared(t, "trace-2011")}, "duckdb", "-bail", "-csv", "-c", "SET threads = 2;\n"+query)
}

// Both sides are Parquet, in which no name is guarded against spreadsheets, and DuckDB prints both.
func TestJobsAndDetailAreTheSameInDuckDB(t *testing.T) {
	dir := t.TempDir()
	duckDB(t, dir, testenv.ReadFile(t, "testdata/jobs.sql"))
	for selection, endedBy := range map[string]datatypes.Endings{"any": datatypes.AnyJob, "finish": 0} {
		for command, run := range map[string]batchFunc{"jobs": RunJobs, "detail": stagesInDetail} {
			outputOf(t, run, Config{Trace: testenv.Shared(t, "trace-2011"), EndedBy: endedBy, Output: filepath.Join(dir, "ours.parquet")})
			name := command + "-" + selection + ".parquet"
			sameLines(t, name, duckDB(t, dir, "FROM '"+name+"'"), duckDB(t, dir, "FROM 'ours.parquet'"))
		}
	}
}

func TestTheTraceRewrittenAsParquetByDuckDB(t *testing.T) {
	dir := t.TempDir()
	duckDB(t, dir, `
		CREATE MACRO parts(name) AS TABLE FROM read_csv(getenv('TRACE') || '/' || name || '/*.csv.gz', header = false);
		COPY (FROM parts('task_events')) TO 'task_events.parquet';
		COPY (SELECT column0 AS time, column2 AS job_id, column3 AS event_type FROM parts('job_events'))
			TO 'job_events' (FORMAT parquet, COMPRESSION zstd, PARTITION_BY event_type);`)
	got, _ := outputOf(t, Run, Config{Trace: dir})
	sameLines(t, "result", testenv.ReadFile(t, testenv.Shared(t, "expected/parts-0-13.txt")), got)
}

func TestNamesAndNullsInParquetLoadInOtherTools(t *testing.T) {
	const pandas = `
import pandas
table = pandas.read_parquet("jobs.parquet", dtype_backend="numpy_nullable")
print(*table.job_id, table.end_us.dtype, table.end_us.isna().all())`
	dir := t.TempDir()
	outputOf(t, RunJobs, Config{TaskInputs: []string{testenv.Testdata(t, "logs/sacct.txt")}, Output: filepath.Join(dir, "jobs.parquet")})
	sameLines(t, "pandas", "=lin Zoe ada Int64 True", runTool(t, dir, nil, "python3", "-c", pandas))
	sameLines(t, "DuckDB", "first,type,ends\n=lin,BIGINT,0",
		duckDB(t, dir, `SELECT min(job_id) AS "first", typeof(min(end_us)) AS "type", count(end_us) AS ends FROM 'jobs.parquet'`))
}

func TestAFolderOfPartsIsOneTableInOtherTools(t *testing.T) {
	const pandas = `
import glob, pandas
csv = pandas.concat(map(pandas.read_csv, glob.glob("csv/part-*")))
print(len(csv), csv.submits.sum(), pandas.read_parquet("parquet").submits.sum())`
	dir := t.TempDir()
	for _, format := range []string{"csv", "jsonl", "parquet"} {
		outputOf(t, Run, Config{Trace: testenv.Shared(t, "trace-2011"), Format: format, Output: filepath.Join(dir, format) + "/"})
		sameLines(t, format+" in DuckDB", "jobs,submits,parts\n9644,18060,8",
			duckDB(t, dir, "SELECT count(*) AS jobs, sum(submits) AS submits, count(DISTINCT filename) AS parts FROM '"+format+"/*."+format+"'"))
	}
	sameLines(t, "pandas", "9644 18060 18060", runTool(t, dir, nil, "python3", "-c", pandas))
}
