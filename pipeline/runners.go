package pipeline

import (
	"context"

	"example.com/jobstages/pipeline/runner"
)

// These are package runner's types, under the names that a [Config] is usually written with.
type (
	// Runner says where a job runs. Its zero value is the direct runner.
	Runner = runner.Runner
	// Checkpoints lets a stream on Flink outlive a crash or a stop.
	Checkpoints = runner.Checkpoints
	// DataflowOptions holds Dataflow's own settings.
	DataflowOptions = runner.DataflowOptions
	// StopConfig names a stream on Flink, by its checkpoint folder.
	StopConfig = runner.StopConfig
	// Stopped is what [Stop] leaves.
	Stopped = runner.Stopped
)

// Stop ends a stream with a savepoint in its checkpoint folder.
func Stop(ctx context.Context, c StopConfig) (Stopped, error) { return runner.Stop(ctx, c) }
