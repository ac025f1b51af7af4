package pipeline

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/transforms/stages"
)

// Each export is read by a start of its own, so no two meet in one fold.
func TestFollowCountsABatchJobOnceAsItWasFirstRead(t *testing.T) {
	const header, withCluster = "JobID|User|Submit|End|State|Partition\n", "Cluster|JobID|User|Submit|End|State|Partition\n"
	for name, tc := range map[string]struct {
		FollowConfig
		exports []string
		want    string
	}{
		"another queue": {FollowConfig{By: []string{"queue"}}, []string{
			header + "1|ann|DAY09:00:00||PENDING|route\n1|ann|DAY09:00:00||PENDING|short\n",
			header + "1|ann|DAY09:00:00||RUNNING|long\n2|ann|DAY09:00:01||RUNNING|long\n",
		}, "job_id,queue,submits\nann,long,1\nann,short,1\n"},
		"a test that it passes later": {FollowConfig{Where: []string{"queue=long"}}, []string{
			header + "1|ann|DAY09:00:00||PENDING|short\n",
			header + "1|ann|DAY09:00:00||RUNNING|long\n2|ann|DAY09:00:01||RUNNING|long\n",
		}, "job_id,submits\nann,1\n"},
		"a resize": {FollowConfig{}, []string{
			header + "1|ann|DAY09:00:00|DAY09:01:00|RESIZING|a\n1|ann|DAY09:01:00|DAY09:02:00|RESIZING|a\n",
			header + "1|ann|DAY09:02:00|DAY09:03:00|COMPLETED|a\n",
		}, "job_id,submits\nann,1\n"},
		"clusters": {FollowConfig{}, []string{
			withCluster + "east|1|ann|DAY09:00:00||PENDING|a\n",
			withCluster + "west|1|ann|DAY09:00:00||PENDING|a\neast|1|ann|DAY09:00:00||RUNNING|a\n",
			header + "1|ann|DAY09:00:00||COMPLETED|a\n",
		}, "job_id,submits\nann,2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := tc.FollowConfig
			c.TaskInputs, c.Output, c.Settle, c.StopWhenIdle = []string{t.TempDir()}, t.TempDir(), 1, 1
			for i, export := range tc.exports {
				testenv.WriteFile(t, c.TaskInputs[0], fmt.Sprint(i, ".txt"), strings.ReplaceAll(export, "DAY", "2024-03-04T"))
				_, err := Follow(t.Context(), c)
				testenv.Must(t, err)
			}
			sameLines(t, "results", tc.want, collect(t, c.Output, stages.ResultsTable))
		})
	}
}

func TestFollowRefusesAColumnThatAJobGetsLater(t *testing.T) {
	log := testenv.WriteFile(t, t.TempDir(), "jobs.txt", "JobID|User|Submit|State\n1|ann|2024-03-04T09:00:00|PENDING\n")
	for column, c := range map[string]FollowConfig{"ending": {By: []string{"ending"}}, "State": {By: []string{"State"}}, "wait_s": {Where: []string{"wait_s>5"}}} {
		c.TaskInputs, c.Output, c.Settle, c.StopWhenIdle = []string{log}, t.TempDir(), 1, 1
		if _, err := Follow(t.Context(), c); !errors.Is(err, ErrConfig) || !strings.Contains(err.Error(), column+" is not known yet") {
			t.Errorf("%s: got %v", column, err)
		}
	}
}
