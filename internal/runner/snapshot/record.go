// Package snapshot finds Flink's checkpoints and savepoints in a folder, and
// keeps a record of their job beside them. Flink alone writes and reads them.
//
//	FOLDER/jobstages.json              the Record of the latest job
//	FOLDER/JOB_ID/chk-N/_metadata      a checkpoint; its files are in FOLDER/JOB_ID/shared
//	FOLDER/savepoint-ID/_metadata      a savepoint, with its files and a copy of the Record
package snapshot

import (
	"context"
	"encoding/json"
	"fmt"

	"example.com/jobstages/internal/store"
)

const (
	// RecordName is the name of the file that holds a [Record].
	RecordName = "jobstages.json"
	// recordVersion changes only when an older program must not restore these snapshots.
	recordVersion = 1
)

// Record is what is kept beside the snapshots. It is a stored format.
type Record struct {
	Version int `json:"version"`
	// Settings are the values that give the saved state its meaning, by name.
	Settings map[string]string `json:"settings"`
	// MaxParallelism is the number of key groups that the state is split into.
	MaxParallelism int `json:"max_parallelism"`

	// These find the job, and start it again.
	FlinkMaster string   `json:"flink_master"`
	JobID       string   `json:"job_id,omitempty"`
	Command     []string `json:"command,omitempty"`
	Directory   string   `json:"directory,omitempty"`

	// Output and Run find the job's status. Older records lack them.
	Output string `json:"output,omitempty"`
	Run    string `json:"run,omitempty"`
}

// ReadRecord reads the record in dir. If there is none, the error matches fs.ErrNotExist.
func ReadRecord(ctx context.Context, dir string) (Record, error) {
	path := store.Join(dir, RecordName)
	data, err := store.ReadFile(ctx, path)
	if err != nil {
		return Record{}, err
	}
	var r Record
	if err := json.Unmarshal(data, &r); err != nil || r.Version < 1 || r.MaxParallelism < 1 {
		return Record{}, fmt.Errorf("%s is damaged, so the settings of the saved state are unknown", path)
	}
	if r.Version > recordVersion {
		return Record{}, fmt.Errorf("%s was written by a newer jobstages", path)
	}
	return r, nil
}

// Write replaces the record in dir, which must exist.
func (r Record) Write(ctx context.Context, dir string) error {
	r.Version = recordVersion
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return store.Write(ctx, store.Output{Path: store.Join(dir, RecordName), Data: append(data, '\n')})
}
