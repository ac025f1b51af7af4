package runner

import (
	"strings"

	"example.com/jobstages/internal/runner/snapshot"
	"example.com/jobstages/internal/shell"
)

// stopLine returns the command that stops the job of a checkpoint folder.
func stopLine(dir string) string { return shell.Join("jobstages", "stop", "--checkpoint_dir", dir) }

// resumeLine returns the job's command with the savepoint in place of any earlier
// --restore_from, for a shell whose working directory is here. It repeats the command as it was
// typed, since a Spec lacks the runner's flags, and the records of earlier releases hold nothing else.
func resumeLine(record snapshot.Record, savepoint, here string) string {
	if len(record.Command) == 0 {
		return ""
	}
	var args []string
	for i := 0; i < len(record.Command); i++ {
		switch name, _, joined := strings.Cut(record.Command[i], "="); {
		case name != "--restore_from" && name != "-restore_from":
			args = append(args, record.Command[i])
		case !joined:
			i++
		}
	}
	line := shell.Join(append(args, "--restore_from", savepoint)...)
	if record.Directory != "" && record.Directory != here {
		return shell.Join("cd", record.Directory) + " && " + line
	}
	return line
}
