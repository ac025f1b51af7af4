package job

import (
	"math"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/job/batchjob"
)

// The places of a batch job's values among the Numbers of its [Row].
const (
	StayAt = iota
	WaitAt
	RunAt
	WaitingAt
	FailedAt
	CoresAt
	GPUsAt
	CallAt
)

// Life lists those values.
var Life = [...]batchjob.Column{
	StayAt: batchjob.Stay, WaitAt: batchjob.Wait, RunAt: batchjob.Run, WaitingAt: batchjob.Waiting,
	FailedAt: batchjob.Failed, CoresAt: batchjob.Cores, GPUsAt: batchjob.GPUs, CallAt: batchjob.CallNumber,
}

// End returns when the row's batch job ended. One that has not ended stays for ever.
func (r *Row) End() datatypes.Micros {
	if !r.Numbers[StayAt].Present {
		return datatypes.AfterTrace
	}
	return r.Time + Length(r.Numbers[StayAt])
}

// WaitedUntil returns when the row's batch job left the queue, if the log says so. One that still waits does for ever.
func (r *Row) WaitedUntil() (_ datatypes.Micros, known bool) {
	n := r.Numbers
	if n[WaitAt].Present {
		return r.Time + Length(n[WaitAt]), true
	}
	return r.End(), n[WaitingAt].Digits == 1 || (n[StayAt].Present && !n[RunAt].Present)
}

// Length converts the seconds of a [Life].
func Length(seconds cell.Number) datatypes.Micros {
	return datatypes.Micros(seconds.Digits * int64(math.Pow10(int(seconds.Exponent)+6)))
}
