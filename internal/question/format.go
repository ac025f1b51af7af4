package question

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/jobstages/internal/question/table"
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
