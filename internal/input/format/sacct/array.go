package sacct

import (
	"cmp"
	"errors"
	"math/big"
	"strconv"
	"strings"

	"example.com/jobstages/internal/input/format"
)

var (
	errArray    = errors.New("is not a job array such as 12_[3-5,9%2]")
	errArrayCut = errors.New("is a job array that sacct has cut short; export it again with SLURM_BITSTR_LEN=0")
)

// parseIndexes reads those of a pending array: rising indexes and ranges, a range perhaps with a :step, and
// last perhaps a % with how many may run at once. They may also be the database's mask of bits.
func parseIndexes(list string) (members []format.Indexes, err error) {
	if strings.Contains(list, "...") {
		return nil, errArrayCut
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
	if digits, isMask := strings.CutPrefix(list, "0x"); isMask {
		return parseMask(digits)
	}
	previous := int64(-1)
	for item := range strings.SplitSeq(list, ",") {
		span, step, stepped := strings.Cut(item, ":")
		first, last, isRange := strings.Cut(span, "-")
		m := format.Indexes{First: number(first), Step: 1}
		m.Last = m.First
		if isRange {
			m.Last = number(last)
		}
		if stepped {
			m.Step = number(step)
		}
		if err != nil || m.First <= previous || m.Last < m.First || m.Step == 0 {
			return nil, errArray
		}
		members = append(members, m)
		previous = m.Last
	}
	return members, nil
}

func parseMask(digits string) (members []format.Indexes, err error) {
	mask, ok := new(big.Int).SetString(digits, 16)
	if !ok || mask.Sign() <= 0 {
		return nil, errArray
	}
	for bit := range mask.BitLen() {
		switch index, last := int64(bit), len(members)-1; {
		case mask.Bit(bit) == 0:
		case last >= 0 && members[last].Last == index-1:
			members[last].Last = index
		default:
			members = append(members, format.Indexes{First: index, Last: index, Step: 1})
		}
	}
	return members, nil
}
