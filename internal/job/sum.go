package job

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/spec"
)

// Sum gathers the values of a measure. It adds in decimal and never rounds, so their order does not matter.
// The zero Sum has no values.
type Sum struct {
	Count int64
	fn    spec.Func
	// The total, or the least or greatest value, is digits × 10^exponent. Once the digits no longer fit,
	// large has them instead. No two Sums share it.
	digits   int64
	large    *big.Int
	exponent int32
	// values has them all, for a percentile. No two Sums share it.
	values []cell.Decimal
}

// NewSum returns the Sum of one value.
func NewSum(fn spec.Func, value cell.Decimal) (s Sum) {
	s.AddValue(fn, value)
	return s
}

// AddValue takes in one value.
func (s *Sum) AddValue(fn spec.Func, value cell.Decimal) {
	const safe = 1 << 61
	switch isTotal := fn == spec.Sum || fn == spec.Mean; {
	case isTotal && value.Exponent == s.exponent && s.large == nil && uint64(s.digits+safe)|uint64(value.Digits+safe) < 2*safe:
		s.fn, s.digits = fn, s.digits+value.Digits
		s.Count++
	case isTotal || fn == spec.Min || fn == spec.Max:
		s.Add(Sum{Count: 1, fn: fn, digits: value.Digits, exponent: value.Exponent})
	default:
		s.fn, s.values = fn, append(s.values, value)
		s.Count++
	}
}

// Add takes in the values of o, which is of the same measure.
func (s *Sum) Add(o Sum) {
	count := s.Count + o.Count
	switch {
	case o.Count == 0:
	case s.Count == 0, s.fn == spec.Min && o.decimal().Cmp(s.decimal()) < 0, s.fn == spec.Max && o.decimal().Cmp(s.decimal()) > 0:
		*s = o.clone()
	case s.fn == spec.Sum || s.fn == spec.Mean:
		s.addTotal(o)
	default:
		s.values = append(s.values, o.values...)
	}
	s.Count = count
}

// Result is what a measure has come to. Its zero value is that of no values.
type Result struct {
	Present, IsInt bool
	Int            int64
	Float          float64
}

// Result returns the measure's. It may sort the values.
func (s Sum) Result() (r Result) {
	if s.Count == 0 {
		return r
	}
	if s.values != nil {
		slices.SortFunc(s.values, cell.Decimal.Cmp)
		s = NewSum(spec.Max, s.values[s.fn.Rank(s.Count)-1])
	}
	r.Present = true
	if r.Int, r.IsInt = s.Int(); !r.IsInt {
		r.Int, r.Float = 0, s.Float()
	}
	return r
}

func (s Sum) decimal() cell.Decimal { return cell.Decimal{Digits: s.digits, Exponent: s.exponent} }

func (s Sum) clone() Sum {
	if s.large != nil {
		s.large = new(big.Int).Set(s.large)
	}
	s.values = slices.Clone(s.values)
	return s
}

func (s *Sum) addTotal(o Sum) {
	exponent := min(s.exponent, o.exponent)
	a, aFits := s.smallDigitsAt(exponent)
	b, bFits := o.smallDigitsAt(exponent)
	if aFits && bFits {
		s.digits, s.exponent = a+b, exponent
		return
	}
	total := s.digitsAt(exponent)
	s.large, s.digits, s.exponent = total.Add(total, o.digitsAt(exponent)), 0, exponent
}

// smallDigitsAt is [Sum.digitsAt] for digits so few that two of them can be added.
func (s Sum) smallDigitsAt(exponent int32) (digits int64, fits bool) {
	const limit = math.MaxInt64 / 20
	digits = s.digits
	for range s.exponent - exponent {
		if digits > limit || digits < -limit {
			return 0, false
		}
		digits *= 10
	}
	return digits, s.large == nil && digits <= 10*limit && digits >= -10*limit
}

// digitsAt returns the digits that the value has with an exponent that is no greater. They may be s's own.
func (s Sum) digitsAt(exponent int32) *big.Int {
	digits := s.large
	if digits == nil {
		digits = big.NewInt(s.digits)
	}
	if exponent == s.exponent {
		return digits
	}
	return new(big.Int).Mul(digits, powerOfTen(s.exponent-exponent))
}

func powerOfTen(n int32) *big.Int {
	if n <= 18 {
		return big.NewInt(int64(math.Pow10(int(n))))
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// Int returns the measure's result if that is a whole number that fits. It needs values, and no percentile.
func (s Sum) Int() (int64, bool) {
	if s.large == nil && s.exponent == 0 {
		return s.digits / s.divisor(), s.digits%s.divisor() == 0
	}
	exact := s.exact()
	return exact.Num().Int64(), exact.IsInt() && exact.Num().IsInt64()
}

// Float returns the float nearest to the measure's result. It needs values, and no percentile.
func (s Sum) Float() float64 {
	const exactInFloat = 1 << 53
	if s.large == nil && s.exponent == 0 && s.digits < exactInFloat && s.digits > -exactInFloat {
		return float64(s.digits) / float64(s.divisor())
	}
	f, _ := s.exact().Float64()
	return f
}

func (s Sum) divisor() int64 {
	if s.fn == spec.Mean {
		return s.Count
	}
	return 1
}

func (s Sum) exact() *big.Rat {
	exponent := min(s.exponent, 0)
	divisor := powerOfTen(-exponent)
	return new(big.Rat).SetFrac(s.digitsAt(exponent), divisor.Mul(divisor, big.NewInt(s.divisor())))
}

// SpanSum holds values that the SUBMITs of the span that covers At have for one measure.
type SpanSum struct {
	At datatypes.Micros
	// Measure is the measure's index in the query.
	Measure int
	Sum
}

// mergeSums leaves one sum for each merged span and measure, in that order.
func (s *Submits) mergeSums() {
	span := 0
	for i := range s.Sums {
		span = s.SpanAt(s.Sums[i].At, span)
		s.Sums[i].At = s.Spans[span].First
	}
	slices.SortFunc(s.Sums, func(a, b SpanSum) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Measure, b.Measure)) })
	merged := s.Sums[:1]
	for _, sum := range s.Sums[1:] {
		if last := &merged[len(merged)-1]; last.At == sum.At && last.Measure == sum.Measure {
			last.Add(sum.Sum)
		} else {
			merged = append(merged, sum)
		}
	}
	s.Sums = merged
}

// SumsOf returns a measure's sum for each merged span.
func (s Submits) SumsOf(measure int) []Sum {
	sums, span := make([]Sum, len(s.Spans)), 0
	for _, sum := range s.Sums {
		if sum.Measure == measure {
			span = s.SpanAt(sum.At, span)
			sums[span].Add(sum.Sum)
		}
	}
	return sums
}

// Total returns a measure's sum over all spans.
func (s Submits) Total(measure int) (total Sum) {
	for _, sum := range s.Sums {
		if sum.Measure == measure {
			total.Add(sum.Sum)
		}
	}
	return total
}
