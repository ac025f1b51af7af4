package sacct

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
)

type indexRange struct{ first, last, step int64 }

var (
	errArray    = errors.New("is not a job array such as 12_[3-5,9%2]")
	errArrayCut = errors.New("is a job array that sacct has cut short; export it again with SLURM_BITSTR_LEN=0")
)

// parseArray reads what follows the bracket of a pending array: rising indexes and ranges, a range perhaps
// with a :step, and last perhaps a % with how many may run at once.
func parseArray(text string) (ranges []indexRange, count int64, err error) {
	list, closed := strings.CutSuffix(text, "]")
	if !closed || strings.Contains(list, "...") {
		return nil, 0, errArrayCut
	}
	number := func(text string) int64 {
		n, numberErr := strconv.ParseUint(text, 10, 32)
		err = cmp.Or(err, numberErr)
		return int64(n)
	}
	list, atOnce, limited := strings.Cut(list, "%")
	if limited {
		number(atOnce)
	}
	previous := int64(-1)
	for item := range strings.SplitSeq(list, ",") {
		span, step, stepped := strings.Cut(item, ":")
		first, last, isRange := strings.Cut(span, "-")
		r := indexRange{first: number(first), step: 1}
		r.last = r.first
		if isRange {
			r.last = number(last)
		}
		if stepped {
			r.step = number(step)
		}
		if err != nil || r.first <= previous || r.last < r.first || r.step == 0 {
			return nil, 0, errArray
		}
		ranges, count, previous = append(ranges, r), count+(r.last-r.first)/r.step+1, r.last
	}
	return ranges, count, nil
}
