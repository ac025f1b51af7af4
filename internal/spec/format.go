package spec

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/jobstages/internal/sdk/fault"
)

// Format is that of an output's table.
type Format string

// The formats, as users spell them.
const (
	Tuple   Format = "tuple"
	CSV     Format = "csv"
	JSONL   Format = "jsonl"
	Parquet Format = "parquet"
	// Aligned is for people to read.
	Aligned Format = "table"
)

// fileFormats are those that a file's ending can stand for.
var fileFormats = []Format{CSV, JSONL, Parquet}

// ErrNamedTuples refuses the format tuple where jobs have names, which the settings or the input may show.
var ErrNamedTuples = fault.Configf("{format} tuple cannot hold jobs' names; use csv or jsonl")

// TableFormat returns the format that was asked for, or else that of the output file's ending, or else usual.
func (s Spec) TableFormat(usual Format) Format {
	ending := Format(strings.ToLower(strings.TrimPrefix(path.Ext(s.Output), ".")))
	if slices.Contains(fileFormats, ending) {
		usual = ending
	}
	return cmp.Or(s.Format, usual)
}
