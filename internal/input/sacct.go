package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"example.com/jobstages/internal/input/cell"
)

// sacct is what Slurm's command of that name writes with --parsable or --parsable2. A user is our job, and
// the user's jobs are its tasks.
type sacct struct{}

const sacctAdvice = "export it with sacct --allusers --allocations --parsable2 --format JobID,User,Submit"

// sacctFreeText names, in lower case, the fields that users type. sacct does not escape a | in them.
var sacctFreeText = []string{
	"jobname", "comment", "admincomment", "systemcomment", "constraints", "extra", "submitline", "workdir", "wckey", "stdin", "stdout", "stderr",
}

// sacctFile is what the parts of one file share.
type sacctFile struct {
	// quoted means that another program has saved the file. sacct itself quotes nothing.
	quoted bool
	// id is the place of the job's ID, and freeText holds those of [sacctFreeText].
	id       int
	freeText []int
	pending  atomic.Int64
}

func (sacct) open(f *file) (*layout, parts, error) {
	s, err := f.sample()
	if err != nil || f.told.byPosition() || f.told.tells(colType) {
		return nil, nil, err
	}
	for i, candidate := range s.lines {
		if text := trimLine(candidate.text); startsWithDigit(text) || candidate.isObject() {
			break
		}
		for _, d := range delimiters[:commonDelimiters+1] {
			if titles := candidate.titles(d); f.isSacctHeader(titles, d) && !candidate.isComment() {
				l, parts, err := f.openSacct(s, i, titles, d)
				return l, parts, refuseForm(err)
			}
		}
	}
	return nil, nil, nil
}

// isSacctHeader asks for Slurm's own spelling, unless the delimiter is Slurm's and nothing is told.
func (f *file) isSacctHeader(titles []string, delimiter byte) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(titles, func(title string) bool {
			return slices.ContainsFunc(names, func(name string) bool {
				return title == name || (delimiter == '|' && !f.told.tellsAny() && strings.EqualFold(title, name))
			})
		})
	}
	switch {
	case !has("JobID", "JobIDRaw"):
		return false
	case f.told.tellsAny():
		return delimiter == '|' && has("Submit")
	}
	// A table of events may call its job JobID too.
	h := f.readHeader(titles)
	return (!h.has(colTime) || !h.has(colType)) && has("Submit", "State", "Elapsed", "Partition", "ExitCode")
}

func (f *file) openSacct(s *sample, at int, titles []string, delimiter byte) (*layout, parts, error) {
	place := func(name string) int {
		return slices.IndexFunc(titles, func(title string) bool { return strings.EqualFold(title, name) })
	}
	file := &sacctFile{quoted: delimiter != '|' || bytes.Contains(s.lines[at].text, []byte{'"'}), id: place("JobID")}
	if file.id < 0 {
		file.id = place("JobIDRaw")
	}
	for i, title := range titles {
		if slices.Contains(sacctFreeText, strings.ToLower(title)) {
			file.freeText = append(file.freeText, i)
		}
	}
	told := *f.told
	told.allSubmits = true
	told.namedJobs, told.namedTasks = told.namedJobs || !told.tells(colJob), told.namedTasks || !told.tells(colTask)
	for c, title := range map[column]string{colTime: "Submit", colJob: "User", colTask: titles[file.id]} {
		told.places[c] = cmp.Or(told.places[c], title)
	}
	h := readHeader(titles, f.folderColumns(), &told)
	switch c := h.lacks(); {
	case delimiter == ' ':
		return nil, nil, errors.New("is sacct's table for reading, which cuts long values short; " + sacctAdvice)
	case f.told.tells(c):
		return nil, nil, h.errMissing(c)
	case c != colOther:
		return nil, nil, fmt.Errorf("looks like sacct's output, but has no %s column; %s. Either %s, or tell the columns with %s",
			told.places[c], h.listColumns(), sacctAdvice, f.opts.Table.columnsSetting())
	}
	// Slurm's priorities and other fields are not the trace's.
	for i, c := range h.columns {
		if c > colTask {
			h.columns[i] = colOther
		}
	}
	l, err := f.newBatchLayout("Slurm sacct", h)
	if err != nil {
		return nil, nil, err
	}
	// With SLURM_TIME_FORMAT=%s, the times are seconds since 1970.
	l.JobsAreUsers = !f.told.tells(colJob)
	l.Dated, l.clock.kind, l.clock.recent = true, eitherTimes, true
	l.dialect, l.repeats = dialect{delimiter: delimiter, padded: true}, map[string]bool{}
	for _, above := range s.lines[:at+1] {
		l.repeats[string(trimLine(above.text))] = true
	}
	return l, f.chunksFrom(s.after(at), 0, eachLine(file.decode)), nil
}

func (s *sacctFile) decode(d *decoder, text []byte) error {
	l, trimmed := d.layout, trimLine(text)
	if isBlank(text) || l.repeats[string(trimmed)] {
		return nil
	}
	err := s.split(d, text)
	if err == nil {
		err = s.take(d)
	}
	switch {
	case err == nil, (line{text: text}).isComment() && len(d.cells) != len(l.columns):
		return nil
	case slices.ContainsFunc(d.cells, func(c []byte) bool { return string(c) == l.titles[s.id] }):
		return errOtherHeader
	}
	return err
}

// split leaves one cell for each column in d.cells.
func (s *sacctFile) split(d *decoder, text []byte) (err error) {
	l, width := d.layout, len(d.layout.columns)
	if s.quoted {
		d.cells, err = l.splitInto(d.cells, text, width)
	} else {
		d.cells = d.cells[:0]
		for field := range bytes.SplitSeq(skipMark(text), []byte{'|'}) {
			d.cells = append(d.cells, bytes.TrimSpace(field))
		}
	}
	surplus := len(d.cells) - width
	if err != nil || surplus == 0 {
		return err
	}
	// The surplus belongs to some field of free text. It does not matter which, if all that leave the
	// time a time agree on the cells that we need.
	var found [][]byte
	var needed values
	for _, i := range s.freeText {
		if surplus < 0 || s.quoted || l.columns[i] != colOther {
			continue
		}
		cells := slices.Delete(slices.Clone(d.cells), i, i+surplus)
		var v values
		l.fill(&v, cells)
		if _, _, err := l.clock.read(v[colTime]); err != nil {
			continue
		}
		if found != nil && !slices.EqualFunc(v[:], needed[:], bytes.Equal) {
			found = nil
			break
		}
		found, needed = cells, v
	}
	if found == nil {
		return errWidth(len(d.cells), width)
	}
	d.cells = found
	return nil
}

func (s *sacctFile) take(d *decoder) error {
	var v values
	d.layout.fill(&v, d.cells)
	id := d.cells[s.id]
	array, indexes, pending := bytes.Cut(id, []byte("["))
	switch {
	case !startsWithDigit(id):
		return cell.Explain("JobID", string(id), errors.New("is not one of Slurm's"))
	case !pending && bytes.IndexByte(id, '.') >= 0:
		d.passOver("job steps", v[colTime])
		return nil
	case !pending:
		return d.parse(&v)
	}
	ranges, count, err := parseArray(string(indexes))
	if err != nil {
		return cell.Explain("JobID", string(id), err)
	}
	if s.pending.Add(count) > maxPending {
		return fatalf("the file's pending arrays hold more than %d tasks, which is the limit", maxPending)
	}
	// Each task gets the ID that Slurm will give it.
	name := slices.Clone(array)
	for _, r := range ranges {
		for index := r.first; index <= r.last; index += r.step {
			if name = strconv.AppendInt(name[:len(array)], index, 10); d.layout.namedTasks {
				v[colTask] = name
			}
			if err := d.parse(&v); err != nil {
				return err
			}
			if len(d.rows) >= chunkBytes/8 && !d.flush() {
				return nil
			}
		}
	}
	return nil
}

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
		if r.last = r.first; isRange {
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
