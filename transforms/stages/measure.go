package stages

import (
	"regexp"
	"slices"
	"strings"

	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/fault"
)

// Measure is a number for each stage or job, made of the values that its SUBMITs have in a column.
type Measure struct {
	Name   string
	Func   Func
	Column string
	// Optional takes it from batch logs alone, and leaves it empty where one lacks the column.
	Optional bool `json:",omitempty"`
}

// Func says what a measure makes of its values.
type Func = job.Func

// The functions of a measure.
const (
	Sum  = job.Total
	Mean = job.Mean
	Min  = job.Min
	Max  = job.Max
)

var measureForm = regexp.MustCompile(`^([^=]*[^=\s])\s*=\s*(\w+)\s*\(\s*(.*\S)\s*\)$`)

// ParseMeasure reads NAME=F(COLUMN), as in "cores=sum(cores)".
func ParseMeasure(text string) (Measure, error) {
	parts := measureForm.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Measure{}, fault.Configf("{measure} %q is not NAME=F(COLUMN), as in wait=mean(wait_s)", text)
	}
	m := Measure{Name: parts[1], Func: Func(strings.ToLower(parts[2])), Column: parts[3]}
	return m, m.check()
}

func (m Measure) check() error {
	if !slices.Contains(job.Funcs, m.Func) {
		return fault.Configf("{measure} %s has the function %q, which is not one of sum, min, max and mean", m.Name, m.Func)
	}
	return nil
}
