// Bench times jobstages beside its last release, Polars, DuckDB, igzip and Flink's DataStream API, on the
// same files and cores. It fails if an answer is wrong, and says which targets are met. Run it with
// make bench; docs/performance.md explains the tables.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// setup is where things are, and how long to measure.
type setup struct {
	// data holds trace-2011, peers is a conda environment, and cache keeps what is made from either.
	binary, release, python, data, peers, cache string
	// with names the peers that take part.
	with      []string
	runs      int
	timeLimit time.Duration
}

func main() {
	var s setup
	flag.StringVar(&s.binary, "binary", "bin/jobstages", "the binary to time")
	flag.StringVar(&s.release, "release", "", "the binary of the last release")
	flag.StringVar(&s.data, "data", "../shared", "a folder whose trace-2011 holds parts 0 to 13")
	flag.StringVar(&s.peers, "peers", "", "a conda environment with DuckDB, igzip and Flink's jars")
	flag.StringVar(&s.python, "python", "python3", "a Python that has Polars")
	flag.StringVar(&s.cache, "cache", "", "a folder for the long traces")
	flag.IntVar(&s.runs, "runs", 5, "the most timed runs of each program")
	flag.DurationVar(&s.timeLimit, "time_limit", 8*time.Second, "a program whose runs on an input have taken this long gets no more")
	with := flag.String("with", "polars,duckdb,igzip", "the peers that take part")
	prepare := flag.Bool("prepare", false, "only make the traces: a child's peak memory is never reported below this process's")
	flag.Parse()
	log.SetFlags(0)
	if s.cache == "" || s.peers == "" || s.runs < 1 {
		log.Fatal("bench needs -cache, -peers and at least one run; use make bench")
	}
	s.with = list(*with)
	if err := s.runSuites(list(cmp.Or(flag.Arg(0), "main")), *prepare); err != nil {
		log.Fatal(err)
	}
}

func list(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func checkNames[T any](names []string, known map[string]T) error {
	for _, name := range names {
		if _, ok := known[name]; !ok {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return nil
}

func (s setup) runSuites(names []string, prepare bool) error {
	if err := cmp.Or(checkNames(names, suites), checkNames(s.with, peers)); err != nil {
		return err
	}
	var targets []target
	for _, name := range names {
		suite := suites[name]
		for _, w := range suite.workloads {
			if err := s.prepare(w); err != nil {
				return fmt.Errorf("making %s: %w", w.trace, err)
			}
		}
		if prepare {
			continue
		}
		fmt.Printf("\n%s, on %d cores: median wall time, peak memory, and time as a multiple of the first column's\n\n", name, runtime.NumCPU())
		more, err := suite.run(s, suite.workloads)
		if err != nil {
			return err
		}
		targets = append(targets, more...)
	}
	printTargets(targets)
	return nil
}

func (s setup) trace(name string) string { return filepath.Join(s.cache, "traces", name) }
