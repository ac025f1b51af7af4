package spec

import (
	"fmt"
	"regexp"
	"strings"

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
type Func string

// The functions of a measure.
const (
	Sum  Func = "sum"
	Mean Func = "mean"
	Min  Func = "min"
	Max  Func = "max"
)

// Funcs lists them. The codec of a job's state knows each by its place here.
var Funcs = []Func{Sum, Mean, Min, Max}

var measureForm = regexp.MustCompile(`^([^=]*[^=\s])\s*=\s*(\w+)\s*\(\s*(.*\S)\s*\)$`)

// ParseMeasures reads texts of the form NAME=F(COLUMN), as in "cores=sum(cores)". [Parse] checks each F.
func ParseMeasures(texts []string) (measures []Measure, err error) {
	for _, text := range texts {
		parts := measureForm.FindStringSubmatch(strings.TrimSpace(text))
		if parts == nil {
			return nil, fault.Configf("{measure} %q is not NAME=F(COLUMN), as in wait=mean(wait_s)", text)
		}
		measures = append(measures, Measure{Name: parts[1], Func: Func(strings.ToLower(parts[2])), Column: parts[3]})
	}
	return measures, nil
}

// String returns the text that [ParseMeasures] reads.
func (m Measure) String() string { return fmt.Sprintf("%s=%s(%s)", m.Name, m.Func, m.Column) }
