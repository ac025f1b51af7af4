// Package batchjob makes jobs of the records that a batch scheduler writes about them. A format says what each
// [Record] tells, [Fold] merges those of one job, and a [Column] is a standard value of the result.
package batchjob

import (
	"bytes"
	"math"

	"example.com/jobstages/datatypes"
)

// Never is the time of a step that a job has not reached, or that its record does not give.
const Never datatypes.Micros = math.MinInt64

// Unknown is the number of cores or GPUs of a record that does not give it.
const Unknown = -1

// Record is what one of a scheduler's records tells of a job. A job is the merge of its records, of the same type.
type Record struct {
	Submit, Start, End datatypes.Micros
	// Logged is when the record was written.
	Logged      datatypes.Micros
	Cores, GPUs int64
	// Call stands for [CallOf] the job's ID, and Cluster for the name of its cluster. That is 0 if the log has none.
	Call    int64
	Cluster uint32
	// Copies counts the records that a job was merged from, less its notes.
	Copies int32
	// Member numbers the jobs that a table gives one ID, from 0.
	Member int32
	Place  Place
	Status
	Kind Kind
}

// Blank returns the record that tells only when its job was submitted.
func Blank(submit datatypes.Micros) Record {
	return Record{Submit: submit, Start: Never, End: Never, Logged: Never, Cores: Unknown, GPUs: Unknown, Copies: 1}
}

// Place orders the records as the input has them: by file, and within that by a number that rises from row to row.
type Place struct{ File, Row int64 }

// Status is how far a job has come.
type Status struct {
	Phase  Phase
	Ending Ending
}

// Phase is a step in a job's life.
type Phase uint8

// The phases, in their order.
const (
	// ByTimes leaves the phase to [Record.Settle].
	ByTimes Phase = iota
	Queued
	Started
	// Ended is also the phase of a run that was requeued, which has no [Ending].
	Ended
)

// Ending is how a job ended. The zero value is for one that has not.
type Ending uint8

// A job that was deleted has the ending Kill, on every scheduler.
const (
	Finish Ending = 1 + iota
	Fail
	Kill
)

var endingTexts = [...][]byte{Finish: []byte("finish"), Fail: []byte("fail"), Kill: []byte("kill")}

// Text returns the value of the column "ending". It must not be changed.
func (e Ending) Text() []byte { return endingTexts[e] }

// Kind is a set of the ways in which a record is more, or less, than the state of a job.
type Kind uint16

const (
	// Note marks a record that makes no job, and only adds to one that other records make.
	Note Kind = 1 << iota
	// Resized marks a record whose job goes on in another, which has this one's End as its Submit.
	Resized
	// Part marks a part of a run. Unless it has an Ending, the next part follows, whose times count from its Submit.
	Part
	// Deleted marks a note that the job was killed when it was Logged, unless it had ended.
	Deleted
	// Dropped marks a record that the job was killed when it was Logged, unless another shows that it had started.
	Dropped
	// OfArray marks a note about every member of its Call.
	OfArray
	// NoWait means that Start and End are right only in their distance, since the wait is not known.
	NoWait
	// Ran means that the job is known to have got its nodes.
	Ran
	// TableRow marks a row of a table that has one for each job, and need not have an ID for each.
	TableRow
)

// Has reports whether k holds any of some kinds.
func (k Kind) Has(some Kind) bool { return k&some != 0 }

// Settle makes the phase and the times agree. A scheduler gives forecasts for the steps that have not come, and
// for a job that was cancelled while it waited, the moment of that as its start.
func (r *Record) Settle() {
	switch {
	case r.Phase == Queued:
		r.Start, r.End = Never, Never
	case r.Phase == Started && !r.Kind.Has(Resized|Part):
		r.End = Never
	case r.Phase != ByTimes:
	case r.End != Never:
		r.Phase = Ended
	case r.Start != Never:
		r.Phase = Started
	default:
		r.Phase = Queued
	}
	if r.Ending == Kill && r.Start == r.End && !r.Kind.Has(Ran) {
		r.Start = Never
	}
}

// CallOf returns the ID of the array or heterogeneous job that a job is part of, or else its own: 12 for Slurm's
// 12_3 and 12+0, LSF's 12[3] and Grid Engine's 12.3, and 12[].server for PBS's 12[3].server.
func CallOf(id []byte) []byte {
	digits := countDigits(id)
	if digits == 0 || digits == len(id) {
		return id
	}
	switch rest := id[digits+1:]; id[digits] {
	case '_', '+', '.':
		if countDigits(rest) == len(rest) {
			return id[:digits]
		}
	case '[':
		if _, server, _ := bytes.Cut(rest, []byte("]")); len(server) > 0 {
			return append(append(id[:digits:digits], "[]"...), server...)
		}
		return id[:digits]
	}
	return id
}

func countDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}
