package pbs

import (
	"bytes"
	"errors"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/job/batchjob"
)

// usualMembers is the largest array that PBS allows by default.
const usualMembers = 10_000

func (f *file) decode(b *rows.Builder, line []byte) (err error) {
	if line = text.Trim(line); len(line) == 0 {
		return nil
	}
	if b.Cells, err = f.cut(b.Cells, line); err != nil {
		return err
	}
	cells := b.Cells
	what, isParent := cells[recordType][0], bytes.Contains(cells[id], []byte("[]"))
	switch {
	case what == 'D':
		return f.addNote(b, cells, batchjob.Deleted)
	case what == 'A', what == 'E' && isParent: // The server has aborted a job, or no member of an array is left.
		return f.addNote(b, cells, batchjob.Dropped)
	case !bytes.ContainsAny(cells[recordType], "QSRE") && (what != 'B' || !isParent):
		b.PassOver("records of other events", cells)
	case cells[user] == nil || cells[created] == nil:
		b.PassOver("records with no user or ctime", cells)
	case len(cells[created]) < len("1000000000") && bytes.HasSuffix(line, cells[created]):
		return cell.Explain("ctime", string(cells[created]), errors.New("is no recent time since 1970; the record may be cut short"))
	case isParent && cells[arrayIndexes] == nil:
		b.PassOver("parents of job arrays", cells)
	case isParent: // A member has no record of its own until it starts.
		cells[started], cells[ended], cells[exitStatus] = nil, nil, nil
		return f.addMembers(b, cells, cells[arrayIndexes], f.tell('Q', cells))
	default:
		return b.AddRecord(cells, f.tell(what, cells))
	}
	return nil
}

func (f *file) tell(what byte, cells [][]byte) (told columns.Told) {
	switch status := cells[exitStatus]; {
	case what == 'Q': // Only its stamp tells it from the job's Q in the queue before.
		told.Phase, told.Logged = batchjob.Queued, f.logged(cells)
	case what == 'S':
		told.Phase = batchjob.Started
	case what == 'R' || status == nil:
		told.Phase = batchjob.Ended
	case string(status) == "0":
		told.Status = batchjob.Status{Phase: batchjob.Ended, Ending: batchjob.Finish}
	default:
		told.Status = batchjob.Status{Phase: batchjob.Ended, Ending: batchjob.Fail}
	}
	return told
}

// addNote takes a record that ends a job, some members of an array, or all of them.
func (f *file) addNote(b *rows.Builder, cells [][]byte, kind batchjob.Kind) error {
	b.PassOver("records of other events", cells)
	told := columns.Told{Kind: batchjob.Note | kind, Logged: f.logged(cells)}
	_, rest, inArray := bytes.Cut(cells[id], []byte("["))
	switch list, _, _ := bytes.Cut(rest, []byte("]")); {
	case !inArray:
	case len(list) == 0:
		told.Kind |= batchjob.OfArray
	default:
		return f.addMembers(b, cells, list, told)
	}
	return b.AddRecord(cells, told)
}

func (f *file) addMembers(b *rows.Builder, cells [][]byte, list []byte, told columns.Told) error {
	indexes, err := format.ParseIndexes(string(list))
	if err != nil {
		return cell.Explain("array's indexes", string(list), errors.New("are not ranges such as 1-500:2"))
	}
	before, rest, _ := bytes.Cut(cells[id], []byte("["))
	_, server, _ := bytes.Cut(rest, []byte("]"))
	array := format.Array{Before: string(before) + "[", After: "]" + string(server), Indexes: indexes, Free: usualMembers}
	return array.Add(f.Layout, b, cells, told)
}
