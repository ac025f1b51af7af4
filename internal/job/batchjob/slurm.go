package batchjob

import "bytes"

var slurmStates = map[string]Status{
	"PENDING": {Phase: Queued}, "REQUEUE_HOLD": {Phase: Queued}, "REQUEUE_FED": {Phase: Queued}, "RESV_DEL_HOLD": {Phase: Queued},
	"RUNNING": {Phase: Started}, "SUSPENDED": {Phase: Started}, "CONFIGURING": {Phase: Started}, "STOPPED": {Phase: Started},
	"RESIZING": {Phase: Started}, "SIGNALING": {Phase: Started}, "COMPLETING": {Phase: Started}, "STAGE_OUT": {Phase: Started},
	"REQUEUED":  {Phase: Ended},
	"COMPLETED": {Ended, Finish},
	"CANCELLED": {Ended, Kill}, "PREEMPTED": {Ended, Kill},
	"FAILED": {Ended, Fail}, "TIMEOUT": {Ended, Fail}, "OUT_OF_MEMORY": {Ended, Fail},
	"NODE_FAIL": {Ended, Fail}, "BOOT_FAIL": {Ended, Fail}, "DEADLINE": {Ended, Fail},
}

// SlurmStatus reads one of Slurm's states, in any case. It may go on, as in CANCELLED by 501, or start a list in
// JSON. Any other text says nothing.
func SlurmStatus(state []byte) Status {
	word := bytes.TrimLeft(state, "[\"' \t\r\n")
	if end := bytes.IndexAny(word, " \"'+,"); end >= 0 {
		word = word[:end]
	}
	return slurmStates[string(bytes.ToUpper(word))]
}
