package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/internal/runner"
)

func stopCommand(con console) *cli.Command {
	var c runner.StopConfig
	return &cli.Command{
		Name: "stop", Usage: "Stops follow on Flink with a savepoint, and prints how to resume",
		UsageText: "--checkpoint_dir /srv/checkpoints",
		Flags: []cli.Flag{
			valueFlag(&c.CheckpointDir, "checkpoint_dir DIR", "the folder that the job was started with", notEmpty),
			switchFlag(&c.Cancel, "cancel", "for a failing job: keep the last checkpoint instead"),
			textFlag(&c.FlinkMaster, "flink_master ADDR", "Flink's REST API, if it has moved since the start"),
		},
		Action: func(ctx context.Context, _ *cli.Command) error {
			stopped, err := runner.Stop(ctx, c)
			switch {
			case err != nil:
				return err
			case stopped.Snapshot == "":
				con.notef("Stopped. The job left no state to resume from.\n")
			case stopped.Resume == "":
				con.notef("Stopped. To resume, restore from %s.\n", stopped.Snapshot)
			default:
				con.notef("Stopped. To resume:\n")
				// The job has stopped, so a signal must not cost the user this line.
				_, err = fmt.Fprintln(con.results(context.WithoutCancel(ctx)), stopped.Resume)
			}
			return err
		},
	}
}
