package input

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var bareCell = regexp.MustCompile(`^[0-9]{0,16}$`)

// cutSimply is what a cutter must find in the first lines of text.
func cutSimply(text string, delimiter byte, columns []column) (found []numbers) {
	end := 0
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), string(delimiter))
		if len(cells) != len(columns) || strings.Contains(line, `"`) {
			return found
		}
		end += len(line)
		n := numbers{slotEnd: int64(end)}
		for s, c := range slotColumns {
			if place := slices.Index(columns, c); place >= 0 {
				if !bareCell.MatchString(cells[place]) {
					return found
				}
				var err error
				if n[s], err = strconv.ParseInt(cells[place], 10, 64); err != nil {
					n[s] = noNumber
				}
			}
		}
		found = append(found, n)
	}
	return found
}

// checkCutters returns how many lines of text are plain.
func checkCutters(t *testing.T, text string, delimiter byte, columns []column) int {
	t.Helper()
	want := cutSimply(text, delimiter, columns)
	// What follows the data looks like a row's end, in case a cutter heeds it.
	data := []byte(text + strings.Repeat("1"+string(delimiter)+"1\n", lookahead/4))[:len(text)]
	p := newCutPlan(delimiter, columns, slotEnd)
	for name, cut := range map[string]cutter{"fastest": p.cut, "portable": p.cutByWords} {
		for _, room := range []int{1, len(want) + 2} {
			got := make([]numbers, room)
			got = got[:cut(data, got)]
			if want := want[:min(room, len(want))]; !slices.Equal(want, got) {
				t.Fatalf("the %s cutter, on %q with the columns %v (-want +got):\n%s", name, text, columns, cmp.Diff(want, got))
			}
		}
	}
	return len(want)
}

// someColumns has a time, a job and some of the other slots' columns, in any order among up to 80 others.
func someColumns(random *rand.Rand) []column {
	columns := append(make([]column, random.IntN(1+[]int{0, 8, 80}[random.IntN(3)])), slotColumns[:2+random.IntN(len(slotColumns)-1)]...)
	random.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	return columns
}

const someDelimiters = ",;\t| "

func TestCuttersAgreeOnAnyLayout(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from string, most int) string {
		text := make([]byte, random.IntN(most+1))
		for i := range text {
			text[i] = from[random.IntN(len(from))]
		}
		return string(text)
	}
	const rounds, rows = 3000, 4
	plain := 0
	for range rounds {
		columns, delimiter := someColumns(random), someDelimiters[random.IntN(len(someDelimiters))]
		var text []byte
		for range rows {
			cells := make([]string, len(columns))
			for i, c := range columns {
				if cells[i] = pick("0123456789", mostDigits); c == colOther {
					cells[i] = pick("a0.\x00\x8a\xac\xff", []int{0, 3, 70}[random.IntN(3)])
				}
			}
			text = append(text, strings.Join(cells, string(delimiter))+pick("\r", 1)+"\n"...)
		}
		at := random.IntN(len(text))
		text = slices.Insert(text, at, []byte(pick("/:\"\n\r\xb5-0"+someDelimiters, 1))...)
		plain += checkCutters(t, string(text), delimiter, columns)
	}
	if plain < rounds*rows/2 || plain == rounds*rows {
		t.Errorf("%d of %d rows are plain, so the test tries too little of one kind", plain, rounds*rows)
	}
}

// FuzzCutters checks the assembly and the portable cutter against the plainest way to do their job.
func FuzzCutters(f *testing.F) {
	f.Add("45700898050,,6224307516,11,,0,"+strings.Repeat("u", 44)+",2,2,0.03064,0.0163,3.91e-05,0\n1,,2,3,4,5,,,,,,,\r", uint64(0))
	f.Add("1234567890123456,,12345678,0,,8,,\n12345678901234567,,1,0,,8,,", uint64(1))
	for seed := range uint64(20) {
		f.Add("1,2,3\n1,2,3,4\n1,2,3,4,5", 2+seed)
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		columns := someColumns(rand.New(rand.NewPCG(seed, 0)))
		if seed < uint64(len(published)) {
			columns = published[seed]
		}
		checkCutters(t, text+"\n", ',', columns)
	})
}

func TestACutterStaysWithinItsBuffer(t *testing.T) {
	const row = "1,2\n"
	data := slices.Clip([]byte(strings.Repeat(row, 20)))
	p := newCutPlan(',', []column{colTime, colJob}, slotEnd)
	if got, want := p.cut(data, make([]numbers, 20)), 20-lookahead/len(row); got != want {
		t.Errorf("cut %d rows, want the %d that %d bytes follow", got, want, lookahead)
	}
}
