package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"hash/maphash"
	"log"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const defaultGap = 10 * time.Minute

// workload is the main job on one trace. Its right answer is kept beside the trace.
type workload struct {
	trace string
	gap   time.Duration
	// endedBy is finish or any.
	endedBy string
}

// defaults returns the workloads of the traces with the default settings.
func defaults(traces ...string) []workload {
	workloads := make([]workload, len(traces))
	for i, trace := range traces {
		workloads[i] = workload{trace, defaultGap, "finish"}
	}
	return workloads
}

func (s setup) answerPath(w workload) string {
	return s.trace(fmt.Sprintf("%s.%v.%s.txt", w.trace, w.gap, w.endedBy))
}

// prepare makes the trace, and has a peer work out the answer, unless the cache holds them. A generated
// trace comes with its answer.
func (s setup) prepare(w workload) error {
	folder, _, isLog := strings.Cut(w.trace, "/")
	if err := s.makeTrace(folder); err != nil {
		return err
	}
	if exists(s.answerPath(w)) || (isLog && ownLogs[w.trace].script == "") {
		return nil
	}
	log.Print("making ", s.answerPath(w))
	peer := s.duckDB
	if isLog {
		peer = s.polars
	}
	reference, err := peer(w)
	if err != nil {
		return err
	}
	reference.check = func(path string) error {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return writeAtomically(s.answerPath(w), text)
	}
	return reference.runOnce(new(result))
}

// answer stands for a set of result lines in any order. The lines themselves are not kept, because the
// system never reports a child's peak memory below that of this process.
type answer struct {
	lines int64
	sum   uint64
}

var lineSeed = maphash.MakeSeed()

func (a *answer) add(line string) {
	a.lines++
	a.sum += maphash.String(lineSeed, line)
}

func eachLine(path string, take func(line string)) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	for lines.Scan() {
		take(lines.Text())
	}
	return lines.Err()
}

// answerReader works the main job's answer out of a command's output.
type answerReader func(path string) (answer, error)

func readTuples(path string) (a answer, err error) {
	err = eachLine(path, a.add)
	return a, err
}

// readTable reads a CSV table in which a job's result stands in the given column. If filter names a
// column, only the rows in which it has that value are read. Jobs with no SUBMIT have no result.
func readTable(column, filter, value string) answerReader {
	return func(path string) (a answer, err error) {
		var header []string
		err = eachLine(path, func(line string) {
			cells := strings.Split(line, ",")
			cell := func(name string) string {
				if i := slices.Index(header, name); i >= 0 && i < len(cells) {
					return cells[i]
				}
				return ""
			}
			if header == nil {
				header = cells
			} else if cell(filter) == value && cell(column) != "0" {
				a.add("(" + cell("job_id") + "," + cell(column) + ")")
			}
		})
		return a, err
	}
}

// checkAnswer returns the check that an output holds the right answer.
func (s setup) checkAnswer(w workload, read answerReader) func(path string) error {
	return func(path string) error {
		want, wantErr := readTuples(s.answerPath(w))
		got, gotErr := read(path)
		if err := cmp.Or(wantErr, gotErr); err != nil {
			return err
		}
		if got.lines == 0 || got != want {
			return fmt.Errorf("its answer of %d lines is empty, or differs from the %d in %s", got.lines, want.lines, s.answerPath(w))
		}
		return nil
	}
}

var jobsHeadline = regexp.MustCompile(`<b>([\d,]+)</b> <span>[^<]*</span> <small>([\d,]+) with no SUBMIT`)

// checkReport returns the check that a report is a whole page, and shows the number of jobs in the answer.
func (s setup) checkReport(w workload) func(path string) error {
	return func(path string) error {
		want, wantErr := readTuples(s.answerPath(w))
		page, pageErr := os.ReadFile(path)
		if err := cmp.Or(wantErr, pageErr); err != nil {
			return err
		}
		var jobs, withoutSubmit int64
		if m := jobsHeadline.FindSubmatch(page); m != nil {
			_, _ = fmt.Sscan(strings.ReplaceAll(string(m[1])+" "+string(m[2]), ",", ""), &jobs, &withoutSubmit)
		}
		if jobs-withoutSubmit != want.lines || !bytes.HasSuffix(page, []byte("</html>\n")) {
			return fmt.Errorf("its page is cut short, or does not show %d jobs", want.lines)
		}
		return nil
	}
}

// checkOf returns the check for the output of one of our commands.
func (s setup) checkOf(command string, w workload) func(path string) error {
	switch command {
	case "stages":
		return s.checkAnswer(w, readTable("submits", "largest", "true"))
	case "sweep":
		return s.checkAnswer(w, readTable("submits", "gap_us", strconv.FormatInt(w.gap.Microseconds(), 10)))
	case "jobs":
		return s.checkAnswer(w, readTable("largest", "", ""))
	case "report":
		return s.checkReport(w)
	}
	return s.checkAnswer(w, readTuples)
}
