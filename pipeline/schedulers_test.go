package pipeline

import (
	"testing"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

func TestRealLogsOfSchedulers(t *testing.T) {
	for log, want := range map[string]string{
		"torque-20130819.gz":   testenv.ReadFile(t, testenv.Shared(t, "expected/torque.csv")),
		"eagle-sample.csv.gz":  testenv.ReadFile(t, testenv.Shared(t, "expected/eagle.csv")),
		"lsb.acct.gz":          testenv.ReadFile(t, testenv.Shared(t, "expected/lsf.csv")),
		"lsf-array.acct":       "job_id,submits\nu001,323\n",
		"univa-accounting.txt": "job_id,submits\ngpuowner,1\njdoe,1\n",
	} {
		onLocalRunners(t, func(t *testing.T, r runner.Runner) {
			got, _ := outputOf(t, Run, Config{TaskInputs: []string{testenv.Shared(t, "logs/"+log)}, Runner: r})
			sameLines(t, log, want, got)
		})
	}
}
