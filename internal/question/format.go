package question

import (
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// CheckTable is the [Question.Check] of a table that is not the main job's.
func CheckTable(s spec.Spec) error {
	if s.Format == spec.Tuple {
		return fault.Configf("{format} tuple is for the main job only; use csv or jsonl")
	}
	return nil
}

// CheckNoTable is the [Question.Check] of an output that is not a table.
func CheckNoTable(s spec.Spec) error {
	if s.Format != "" {
		return fault.Configf("{format} is for tables only")
	}
	return nil
}
