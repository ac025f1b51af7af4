package delimited

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/jobstages/internal/spec"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

var bareCell = regexp.MustCompile(`^[0-9]{0,16}$`)

// wholeCell matches a cell that a cutter takes, with its delimiter.
var wholeCell = func() map[byte]*regexp.Regexp {
	all := map[byte]*regexp.Regexp{}
	for _, d := range []byte(someDelimiters) {
		all[d] = regexp.MustCompile(`("[^"]*"|[^"` + string(d) + `]*)[` + string(d) + `]`)
	}
	return all
}()

// cutLine is where a line ends, and the number of each role in it.
type cutLine struct {
	End     uint32
	Numbers [rows.NumVectors]int64
}

// cutSimply is what a cutter must find in the first lines of content.
func cutSimply(content string, delimiter byte, roles []spec.Role) (found []cutLine) {
	end := 0
	for line := range strings.Lines(content) {
		var cells []string
		row := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") + string(delimiter)
		for _, m := range wholeCell[delimiter].FindAllStringSubmatch(row, -1) {
			cells = append(cells, m[1])
		}
		if len(cells) != len(roles) || strings.Join(cells, string(delimiter))+string(delimiter) != row {
			return found
		}
		end += len(line)
		n := cutLine{End: uint32(end)}
		for s := range rows.NumVectors {
			if place := slices.Index(roles, s); place >= 0 {
				if !bareCell.MatchString(cells[place]) {
					return found
				}
				var err error
				if n.Numbers[s], err = strconv.ParseInt(cells[place], 10, 64); err != nil {
					n.Numbers[s] = rows.NoNumber
				}
			}
		}
		found = append(found, n)
	}
	return found
}

// checkCutters returns how many lines of content are plain.
func checkCutters(t *testing.T, content string, delimiter byte, roles []spec.Role) int {
	t.Helper()
	want := cutSimply(content, delimiter, roles)
	// What follows the data looks like a row's end, in case a cutter heeds it.
	buffer := []byte(content + strings.Repeat("1"+string(delimiter)+"1\n", text.Lookahead/4))[:len(content)]
	p := cutterFor(delimiter, roles)
	for name, cut := range map[string]func([]byte, int) int{"fastest": p.Cut, "portable": p.cutByWords} {
		for _, room := range []int{1, min(len(want)+2, rows.MaxRows)} {
			*p.lines = rows.Lines{}
			got := make([]cutLine, cut(buffer, room))
			for i := range got {
				got[i].End = p.lines.Starts[i+1]
				for r := range rows.NumVectors {
					got[i].Numbers[r] = p.lines.Numbers[r][i]
				}
			}
			if want := want[:min(room, len(want))]; !slices.Equal(want, got) {
				t.Fatalf("the %s cutter, on %q with the columns %v (-want +got):\n%s", name, content, roles, cmp.Diff(want, got))
			}
		}
	}
	return len(want)
}

// someColumns has a time, a job and some of the other roles, in any order among up to 80 columns with none.
func someColumns(random *rand.Rand) []spec.Role {
	roles := slices.Repeat([]spec.Role{spec.NumRoles}, random.IntN(1+[]int{0, 8, 80}[random.IntN(3)]))
	for r := range 2 + random.IntN(int(rows.NumVectors)-1) {
		roles = append(roles, spec.Role(r))
	}
	random.Shuffle(len(roles), func(i, j int) { roles[i], roles[j] = roles[j], roles[i] })
	return roles
}

func cutterFor(delimiter byte, roles []spec.Role) *cutter {
	l := &columns.Layout{Header: &columns.Header{Width: len(roles)}}
	for r := range spec.NumRoles {
		l.Roles[r].Place = slices.Index(roles, r)
	}
	return New(l, delimiter).newCutter(&rows.Lines{}, true)
}

const someDelimiters = ",;\t| "

func TestCuttersAgreeOnAnyLayout(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from string, most int) string {
		content := make([]byte, random.IntN(most+1))
		for i := range content {
			content[i] = from[random.IntN(len(from))]
		}
		return string(content)
	}
	const rounds, lines = 3000, 4
	plain := 0
	for range rounds {
		roles, delimiter := someColumns(random), someDelimiters[random.IntN(len(someDelimiters))]
		var content []byte
		for range lines {
			cells := make([]string, len(roles))
			for i, c := range roles {
				cells[i] = pick("0123456789", maxDigits)
				if c == spec.NumRoles {
					cells[i] = pick("a0.\x00\x8a\xac\xff", []int{0, 3, 70}[random.IntN(3)])
					if random.IntN(3) == 0 {
						cells[i] = `"` + cells[i] + pick(someDelimiters, 2) + `"`
					}
				}
			}
			content = append(content, strings.Join(cells, string(delimiter))+pick("\r", 1)+"\n"...)
		}
		at := random.IntN(len(content))
		content = slices.Insert(content, at, []byte(pick("/:\"\"\"\n\r\xb5-0"+someDelimiters, 1))...)
		plain += checkCutters(t, string(content), delimiter, roles)
	}
	if plain < rounds*lines/2 || plain == rounds*lines {
		t.Errorf("%d of %d rows are plain, so the test tries too little of one kind", plain, rounds*lines)
	}
}

// FuzzCutters checks the assembly and the portable cutter against the plainest way to do their job.
func FuzzCutters(f *testing.F) {
	f.Add("45700898050,,6224307516,11,,0,"+strings.Repeat("u", 44)+",2,2,0.03064,0.0163,3.91e-05,0\n1,,2,3,4,5,,,,,,,\r", uint64(0))
	f.Add("1234567890123456,,12345678,0,,8,,\n12345678901234567,,1,0,,8,,", uint64(1))
	for seed := range uint64(20) {
		f.Add("1,2,3\n1,2,3,4\n1,2,3,4,5", 2+seed)
	}
	f.Fuzz(func(t *testing.T, content string, seed uint64) {
		roles := someColumns(rand.New(rand.NewPCG(seed, 0)))
		checkCutters(t, content+"\n", ',', roles)
	})
}

func TestACutterStaysWithinItsBuffer(t *testing.T) {
	const row = "1,2\n"
	data := slices.Clip([]byte(strings.Repeat(row, 20)))
	p := cutterFor(',', []spec.Role{spec.Time, spec.Job})
	if got, want := p.Cut(data, 20), 20-text.Lookahead/len(row); got != want {
		t.Errorf("cut %d rows, want the %d that %d bytes follow", got, want, text.Lookahead)
	}
}
