package question

import (
	"cmp"
	"io"
	"iter"
	"path"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/output/table"
	"example.com/jobstages/internal/sdk/fault"
)

// FileFormats are those that a file's ending can stand for.
var FileFormats = []table.Format{table.CSV, table.JSONL, table.Parquet}

// ErrNamedTuples refuses the format tuple where jobs have names.
var ErrNamedTuples = fault.Configf("{format} tuple cannot hold jobs' names; use csv or jsonl")

// TableFormat returns the format that was asked for, or else that of the output's ending, or else usual.
func (s Settings) TableFormat(usual table.Format) table.Format {
	ending := table.Format(strings.ToLower(strings.TrimPrefix(path.Ext(s.Output), ".")))
	if slices.Contains(FileFormats, ending) {
		usual = ending
	}
	return cmp.Or(s.Format, usual)
}

// CheckTable is the [Question.Check] of a table that is not the main job's.
func CheckTable(s Settings) error {
	if s.Format == table.Tuple {
		return fault.Configf("{format} tuple is for the main job only; use csv or jsonl")
	}
	return nil
}

// CheckNoTable is the [Question.Check] of an output that is not a table.
func CheckNoTable(s Settings) error {
	if s.Format != "" {
		return fault.Configf("{format} is for tables only")
	}
	return nil
}

// Table writes a command's rows.
type Table struct {
	*table.Writer
	in *Input
}

// NewTable starts a table with these columns.
func (in *Input) NewTable(usual table.Format, columns ...[]table.Column) Table {
	return Table{Writer: table.New(in.TableFormat(usual), slices.Concat(columns...)...), in: in}
}

// JobColumn is the column job_id, which holds names if jobs have them.
func (in *Input) JobColumn() []table.Column {
	if in.Stats.Named {
		return table.Texts("job_id")
	}
	return table.Ints("job_id")
}

// Job adds the cell of the [Input.JobColumn].
func (t Table) Job(id datatypes.JobID) {
	if t.in.Stats.Named {
		t.Text(t.in.Stats.Name(id))
	} else {
		t.Int(int64(id))
	}
}

// OptionalInt adds a number, or an empty cell.
func (t Table) OptionalInt(value int64, present bool) {
	if present {
		t.Int(value)
	} else {
		t.Null()
	}
}

// OptionalText adds a text, or an empty cell.
func (t Table) OptionalText(value string, present bool) {
	if present {
		t.Text(value)
	} else {
		t.Null()
	}
}

// Outcome adds how a job ended, which only a job table can tell.
func (t Table) Outcome(state *job.State) { t.OptionalText(state.Outcome(), t.in.Stats.HasJobTable) }

// Finish writes the table, and counts its lines in the summary.
func (t Table) Finish(w io.Writer) error {
	t.in.Summary.Lines = t.Rows()
	data, err := t.Bytes()
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// CountJobs adds selected jobs to the summary.
func (in *Input) CountJobs(withSubmit, withoutSubmit int64) {
	in.Summary.Jobs += withSubmit + withoutSubmit
	in.Summary.JobsWithoutSubmit += withoutSubmit
}

// SortedJobs yields the jobs in the order of the output, and counts them. Each is valid until the next.
func (in *Input) SortedJobs(rows iter.Seq[job.Packed]) iter.Seq[*job.State] {
	var records []job.Record
	for packed := range rows {
		records = slices.AppendSeq(records, packed.Records)
		in.CountJobs(0, packed.WithoutSubmit)
	}
	publish.SortByJob(in.Stats, records, func(r job.Record) datatypes.JobID { return r.ID })
	return func(yield func(*job.State) bool) {
		for state := range job.Unpack(records) {
			if len(state.Spans) > 0 {
				in.CountJobs(1, 0)
			} else {
				in.CountJobs(0, 1)
			}
			if !yield(state) {
				return
			}
		}
	}
}
