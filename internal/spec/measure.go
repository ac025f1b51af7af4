package spec

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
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

// Funcs lists those that are no percentiles.
var Funcs = []Func{Sum, Mean, Min, Max}

var percentileForm = regexp.MustCompile(`^p(100|\d\d?(\.\d{1,4})?)$`)

// IsPercentile reports whether f is median, or has the form of p95 or p99.9.
func (f Func) IsPercentile() bool { return f == "median" || percentileForm.MatchString(string(f)) }

// Rank returns the place of a percentile among n sorted values, from 1: the nearest rank.
func (f Func) Rank(n int64) int64 {
	percent, err := strconv.ParseFloat(string(f[1:]), 64)
	if err != nil {
		percent = 50
	}
	perMillion := int64(math.Round(percent * 1e4))
	return max(1, (n*perMillion+1e6-1)/1e6)
}

var measureForm = regexp.MustCompile(`^([^=]*[^=\s])\s*=\s*([\w.]+)\s*\(\s*(.*\S)\s*\)$`)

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
