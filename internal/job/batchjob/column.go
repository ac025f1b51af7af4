package batchjob

import (
	"math/bits"
	"strconv"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/wire"
)

// Column is a standard column that follows from a job's [Record]. The zero value is none.
type Column uint8

// [Columns] has their names.
const (
	StartTime Column = 1 + iota
	EndTime
	Wait
	Run
	HowEnded
	Failed
	Cores
	GPUs
	CoreHours
	GPUHours

	// These have no name, and are for the sessions. Stay is the seconds from submit to end. Waiting is 1 for a job that has
	// neither started nor ended, and else 0. CallNumber is the job's Call.
	Stay
	Waiting
	CallNumber
)

// Columns gives each by its name.
var Columns = map[string]Column{
	"start_us": StartTime, "end_us": EndTime, "wait_s": Wait, "run_s": Run, "ending": HowEnded, "failed": Failed,
	"cores": Cores, "gpus": GPUs, "core_hours": CoreHours, "gpu_hours": GPUHours,
}

// ColumnSet is a set of columns.
type ColumnSet uint16

// SetOf returns the set of some columns.
func SetOf(columns ...Column) (set ColumnSet) {
	for _, c := range columns {
		set |= 1 << c
	}
	return set
}

// Has reports whether the set holds c.
func (s ColumnSet) Has(c Column) bool { return s>>c&1 != 0 }

// These are the columns that depend on some of a record's fields.
var (
	OfRun   = SetOf(Run, CoreHours, GPUHours)
	OfStart = OfRun | SetOf(StartTime, Wait)
	OfEnd   = OfRun | SetOf(EndTime, Stay)
	OfCores = SetOf(Cores, CoreHours)
	OfGPUs  = SetOf(GPUs, GPUHours)
	// OfLife are those that a job gets only after it was submitted.
	OfLife = OfStart | OfEnd | SetOf(HowEnded, Failed, Waiting)
)

// MaxSkew is how far one step of a job may seem to lie before the last, since two hosts' clocks differ.
const MaxSkew datatypes.Micros = 60e6

// Number returns a column's value. The column HowEnded has none.
func (r *Record) Number(c Column) cell.Number {
	whole := func(n int64, present bool) cell.Number {
		if !present {
			return cell.Number{}
		}
		return cell.Number{Digits: n, Present: true}
	}
	switch c {
	case StartTime:
		return whole(int64(r.Start), r.Start != Never && !r.Kind.Has(NoWait))
	case EndTime:
		return whole(int64(r.End), r.End != Never && r.Phase == Ended && !r.Kind.Has(NoWait))
	case Wait:
		return seconds(r.Waited())
	case Run:
		return seconds(r.Lasted())
	case Failed:
		if r.Ending == Fail {
			return whole(1, true)
		}
		return whole(0, r.Ending != 0)
	case Cores:
		return whole(r.Cores, r.Cores != Unknown)
	case GPUs:
		return whole(r.GPUs, r.GPUs != Unknown)
	case CoreHours:
		return r.hours(r.Cores)
	case GPUHours:
		return r.hours(r.GPUs)
	case Stay:
		return seconds(r.stayed())
	case Waiting:
		return whole(wire.Bool(r.Phase == Queued), true)
	case CallNumber:
		return whole(r.Call, r.Call >= 0)
	}
	return cell.Number{}
}

// AppendText appends a column's value, unless it has none.
func (r *Record) AppendText(to []byte, c Column) []byte {
	switch n := r.Number(c); {
	case c == HowEnded:
		return append(to, r.Ending.Text()...)
	case !n.Present:
		return to
	case n.Exponent == 0:
		return strconv.AppendInt(to, n.Digits, 10)
	default:
		return strconv.AppendFloat(to, n.Decimal().Float64(), 'f', -1, 64)
	}
}

// Waited returns the time from the job's submit to its start, or [Never].
func (r *Record) Waited() datatypes.Micros {
	if r.Kind.Has(NoWait) {
		return Never
	}
	return between(r.Submit, r.Start)
}

// Lasted returns the time from the job's start to its end, or [Never].
func (r *Record) Lasted() datatypes.Micros {
	if r.Phase != Ended {
		return Never
	}
	return between(r.Start, r.End)
}

// stayed takes a job that has ended at an unknown time to have done so at its last known one.
func (r *Record) stayed() datatypes.Micros {
	if r.Phase != Ended {
		return Never
	}
	return max(r.Submit, r.Start, r.End) - r.Submit
}

func between(first, next datatypes.Micros) datatypes.Micros {
	if first == Never || next == Never || next < first-MaxSkew {
		return Never
	}
	return max(next-first, 0)
}

func seconds(d datatypes.Micros) cell.Number {
	switch {
	case d == Never:
		return cell.Number{}
	case d%1e6 == 0:
		return cell.Number{Digits: int64(d / 1e6), Present: true}
	}
	return cell.NewDecimal(int64(d), -6).Number()
}

// hours returns count times the run, in hours, to 18 digits.
func (r *Record) hours(count int64) cell.Number {
	run := r.Lasted()
	if run == Never || count == Unknown {
		return cell.Number{}
	}
	// An hour is 36×10^8 µs. The product is brought to between 36×10^17 and 36×10^18.
	high, low := bits.Mul64(uint64(count), uint64(run))
	exponent := int32(-8)
	for ; high > 1; exponent++ {
		low, _ = bits.Div64(high%10, low, 10)
		high /= 10
	}
	for ; high == 0 && low != 0 && low < 36e17; exponent-- {
		high, low = bits.Mul64(low, 10)
	}
	digits, rest := bits.Div64(high, low, 36)
	return cell.NewDecimal(int64(digits+rest/18), exponent).Number()
}
