package format

import (
	"cmp"
	"errors"
	"math/big"
	"strconv"
	"strings"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
)

// Array is some members of a job array, for which one record stands.
type Array struct {
	// A member's ID is its index between Before and After.
	Before, After string
	Indexes       []Indexes
	// Free is how many members do not count towards the limit, for a log that lists every array so.
	Free int64
}

// Indexes are some of a job array's: First, and then every Step up to Last.
type Indexes struct{ First, Last, Step int64 }

// maxMembers bounds the jobs that a run's arrays stand for, since a few bytes can name billions.
const maxMembers = 5_000_000

// Add takes the record once for each member.
func (a Array) Add(l *columns.Layout, out columns.Output, cells [][]byte, told columns.Told) error {
	var count int64
	for _, m := range a.Indexes {
		count += (m.Last-m.First)/m.Step + 1
	}
	if l.Flags.Expanded.Add(max(count-a.Free, 0)) > maxMembers {
		return rows.Fatalf("the input's job arrays that have not run hold more than %d tasks, which is the limit", maxMembers)
	}
	told.Task = []byte(a.Before)
	for _, m := range a.Indexes {
		for index := m.First; index <= m.Last; index += m.Step {
			told.Task = append(strconv.AppendInt(told.Task[:len(a.Before)], index, 10), a.After...)
			if err := out.AddRecord(cells, told); err != nil {
				return err
			}
		}
	}
	return nil
}

var errArray = errors.New("is not a job array such as 12_[3-5,9%2]")

// ParseIndexes reads those of an array: rising indexes and ranges, a range perhaps with a :step, and
// last perhaps a % with how many may run at once. They may also be Slurm's mask of bits.
func ParseIndexes(list string) (members []Indexes, err error) {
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
		m := Indexes{First: number(first), Step: 1}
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

func parseMask(digits string) (members []Indexes, err error) {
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
			members = append(members, Indexes{First: index, Last: index, Step: 1})
		}
	}
	return members, nil
}
