package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
)

const realParts = 14

var tables = []string{"task_events", "job_events"}

// fullJobTableCopies is how many copies of the real parts hold as many finished jobs as the whole trace.
const fullJobTableCopies = 40

// splitName takes a trace's name apart. It is xN for N copies of the real parts, part-1, job-table for the
// real task parts with a job table of the whole trace's size, one of [reshapers] or "parquet" and a hyphen
// before xN, one of [generators] and a hyphen before its size, or one of [logQueries].
func splitName(name string) (kind, rest string) {
	kind, rest, _ = strings.Cut(name, "-")
	return kind, rest
}

// makeTrace makes a trace unless the cache has it.
func (s setup) makeTrace(name string) error {
	if exists(s.trace(name)) {
		return nil
	}
	log.Print("making ", s.trace(name))
	unfinished := s.trace(name) + ".tmp"
	if err := os.RemoveAll(unfinished); err != nil {
		return err
	}
	for _, table := range tables {
		if err := os.MkdirAll(filepath.Join(unfinished, table), 0o755); err != nil {
			return err
		}
	}
	if err := s.fill(name, unfinished); err != nil {
		return err
	}
	return os.Rename(unfinished, s.trace(name))
}

func (s setup) fill(name, dir string) error {
	tasks, jobs := filepath.Join(dir, tables[0]), filepath.Join(dir, tables[1])
	switch kind, rest := splitName(name); {
	case name == "part-1":
		return errors.Join(s.tile(tasks, 1, 2), s.tile(jobs, 1, 2))
	case name == "job-table":
		return errors.Join(s.tile(tasks, 0, realParts), s.tile(jobs, 0, fullJobTableCopies*realParts))
	case logQueries[name] != "":
		if err := s.makeTrace("x10"); err != nil {
			return err
		}
		return s.writeWithSQL(logQueries[name], s.trace("x10"), dir)
	case rest == "":
		copies, err := strconv.Atoi(name[1:])
		return errors.Join(err, s.tile(tasks, 0, copies*realParts), s.tile(jobs, 0, copies*realParts))
	case generators[kind] != nil:
		return generate(generators[kind], rest, tasks, jobs, s.answerPath(defaults(name)[0]))
	default:
		if err := s.makeTrace(rest); err != nil {
			return err
		}
		return s.reshape(kind, s.trace(rest), dir)
	}
}

// tile links into a table's folder the parts from first up to end of the endless repetition of the real
// ones. All traces share those files.
func (s setup) tile(dir string, first, end int) error {
	table := filepath.Base(dir)
	originals, _ := filepath.Glob(filepath.Join(s.data, "trace-2011", table, "*.csv.gz"))
	if len(originals) < realParts {
		return fmt.Errorf("%s lacks parts 0 to 13 of trace-2011/%s; the README says how to get them", s.data, table)
	}
	tiles := filepath.Join(s.cache, "tiles", table)
	if err := os.MkdirAll(tiles, 0o755); err != nil {
		return err
	}
	return inParallel(end-first, func(i int) error {
		n := first + i
		tile := filepath.Join(tiles, fmt.Sprintf("%05d.csv.gz", n))
		if !exists(tile) {
			if err := writeCopy(tile, originals[n%realParts], int64(n/realParts)); err != nil {
				return err
			}
		}
		return os.Link(tile, partPath(dir, n, end))
	})
}

// writeCopy writes the nth copy of a part, later than the one before and with job IDs of its own.
func writeCopy(path, original string, nth int64) error {
	const copyMicros, copyIDs = realParts*5_011_200_000 + 600_000_000, 10_000_000_000
	if nth == 0 {
		packed, err := os.ReadFile(original)
		if err != nil {
			return err
		}
		return writeAtomically(path, packed)
	}
	text, err := rewrite(original, func(out []byte, cells [][]byte) ([]byte, error) {
		time, timeErr := strconv.ParseInt(string(cells[0]), 10, 64)
		job, jobErr := strconv.ParseInt(string(cells[2]), 10, 64)
		cells[0], cells[2] = strconv.AppendInt(nil, time+nth*copyMicros, 10), strconv.AppendInt(nil, job+nth*copyIDs, 10)
		return appendRow(out, cells), errors.Join(timeErr, jobErr)
	})
	if err != nil {
		return err
	}
	return writePart(path, text)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// writeAtomically leaves no part of a file in the cache if it is interrupted.
func writeAtomically(path string, content []byte) error {
	return renameio.WriteFile(path, content, 0o644)
}

func inParallel(count int, do func(n int) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for n := range count {
		group.Go(func() error { return do(n) })
	}
	return group.Wait()
}

func partPath(dir string, n, of int) string {
	return filepath.Join(dir, fmt.Sprintf("part-%05d-of-%05d.csv.gz", n, of))
}

func readPart(path string) ([]byte, error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	z, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(z)
}

// writePart compresses with the standard library, so that our own inflater has no home advantage.
func writePart(path string, text []byte) error {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, err := z.Write(text)
	return errors.Join(err, z.Close(), writeAtomically(path, packed.Bytes()))
}

// rewrite returns what row appends for the rows of a part.
func rewrite(path string, row func(out []byte, cells [][]byte) ([]byte, error)) ([]byte, error) {
	text, err := readPart(path)
	if err != nil {
		return nil, err
	}
	out := make([]byte, 0, len(text)*11/10)
	var cells [][]byte
	for line := range bytes.Lines(text) {
		cells = slices.AppendSeq(cells[:0], bytes.SplitSeq(bytes.TrimSpace(line), []byte{','}))
		if out, err = row(out, cells); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return out, nil
}

func appendRow(out []byte, cells [][]byte) []byte {
	for _, cell := range cells {
		out = append(append(out, cell...), ',')
	}
	out[len(out)-1] = '\n'
	return out
}
