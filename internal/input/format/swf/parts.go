package swf

import (
	"bytes"
	"slices"
	"strconv"

	"example.com/jobstages/internal/cell"
)

// A job that was preempted has a row for each part that it ran in. Only the first has its submit time, and
// only the last its ending, so they are read as one.

func isPart(fields [][]byte) bool {
	return len(fields) > status && slices.Contains([]string{continued, lastCompleted, lastFailed}, string(fields[status]))
}

func isWholeJob(line []byte) bool { return !isPart(bytes.Fields(line)) }

// isNextPart reports whether the line next goes on with the job whose parts so far are given.
func isNextPart(parts, next []byte) bool {
	var room [32][]byte
	last := slices.AppendSeq(room[:0], bytes.FieldsSeq(parts[bytes.LastIndexByte(parts, '\n')+1:]))
	if !isPart(last) || string(last[status]) != continued || !cell.IsNumber(last[jobNumber]) {
		return false
	}
	following := bytes.Fields(next)
	return next == nil || (isPart(following) && bytes.Equal(following[jobNumber], last[jobNumber]))
}

// joinParts returns the first of the rows in cells, with the last one's status, and a run time that reaches
// to the last one's end.
func joinParts(cells [][]byte, width int) [][]byte {
	job := cells[:width]
	if len(cells) == width {
		return job
	}
	lengths := [][]byte{job[runTime]}
	for part := range slices.Chunk(cells[width:], width) {
		lengths = append(lengths, part[waitTime], part[runTime])
		job[status] = part[status]
	}
	job[runTime] = nil
	var total float64
	for _, text := range lengths {
		length, err := cell.Float(string(text))
		if err != nil {
			return job
		}
		total += length
	}
	job[runTime] = strconv.AppendFloat(nil, total, 'f', 6, 64)
	return job
}
