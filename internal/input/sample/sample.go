// Package sample holds a small made-up trace in the 2011 format, and a made-up export of sacct, for the demo.
package sample

import (
	_ "embed" // for the files

	"example.com/jobstages/internal/store"
)

//go:generate go run ./generate

// These addresses are readable in every process that runs this program.
const (
	Tasks = "demo://task_events.csv.gz"
	Jobs  = "demo://job_events.csv.gz"
	// BatchLog is the export.
	BatchLog = "demo://sacct.txt.gz"
)

var (
	//go:embed task_events.csv.gz
	tasks []byte
	//go:embed job_events.csv.gz
	jobs []byte
	//go:embed sacct.txt.gz
	batchLog []byte
)

func init() {
	store.Embed(Tasks, tasks)
	store.Embed(Jobs, jobs)
	store.Embed(BatchLog, batchLog)
}
