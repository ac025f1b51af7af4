package main

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

//go:embed peers
var peerSources embed.FS

// peer is another program that does the main job, or part of it.
type peer struct {
	title   string
	program func(setup, workload) (program, error)
}

var peers = map[string]peer{
	"polars":  {"Polars", setup.polars},
	"duckdb":  {"DuckDB", setup.duckDB},
	"igzip":   {"igzip, inflating only", setup.igzip},
	"flink":   {"Flink DataStream", setup.flink},
	"release": {"the release", func(s setup, w workload) (program, error) { return s.released().jobstages("run", w), nil }},
}

// released returns the setup in which the last release stands in for our binary.
func (s setup) released() setup {
	s.binary = s.release
	return s
}

// jobstages takes a command, with any flags of its own.
func (s setup) jobstages(call string, w workload) program {
	args := append(strings.Fields(call), "--trace", s.trace(w.trace), "--ended_by", w.endedBy)
	if log, ok := ownLogs[w.trace]; ok {
		args = append(strings.Fields(call+" "+log.flags), "--task_input", s.trace(w.trace))
	}
	if args[0] == "sweep" {
		args = append(args, "--gaps", "1m,5m,"+w.gap.String()+",30m,1h")
	} else {
		args = append(args, "--gap", w.gap.String())
	}
	c := program{name: s.binary + " " + call, check: s.checkOf(args[0], w), commands: func(output *os.File) []*exec.Cmd {
		cmd := exec.Command(s.binary, args...)
		cmd.Stdout = output
		return []*exec.Cmd{cmd}
	}}
	if kind, size := splitName(w.trace); kind == "rejects" {
		return withRejects(c, size)
	}
	return c
}

// withRejects has c go on past bad rows, and checks that it lists them all.
func withRejects(c program, size string) program {
	const name = ".rejects"
	return program{name: c.name, commands: func(output *os.File) []*exec.Cmd {
		commands := c.commands(output)
		commands[0].Args = append(commands[0].Args, "--rejects", output.Name()+name)
		return commands
	}, check: func(path string) error {
		listed := 0
		err := eachLine(path+name, func(line string) {
			if strings.Contains(line, badTime) {
				listed++
			}
		})
		if err != nil {
			return err
		}
		if strconv.Itoa(listed) != size {
			return fmt.Errorf("it lists %d of %s bad rows", listed, size)
		}
		return c.check(path)
	}}
}

// peerSource returns the peer's program for the trace's format.
func peerSource(trace, name, extension string) ([]byte, error) {
	if kind, _ := splitName(trace); kind == "2019" || kind == "parquet" {
		name += "_" + kind
	}
	return peerSources.ReadFile("peers/" + name + extension)
}

func (s setup) polars(w workload) (program, error) {
	script, err := peerSource(w.trace, "longest_stage_polars", ".py")
	if log, ok := ownLogs[w.trace]; ok {
		script, err = peerSources.ReadFile("peers/" + log.script)
	}
	return program{name: "Polars", check: s.checkAnswer(w, readTuples), commands: func(output *os.File) []*exec.Cmd {
		cmd := exec.Command(s.python, "-", s.trace(w.trace))
		cmd.Stdin, cmd.Stdout = bytes.NewReader(script), output
		return []*exec.Cmd{cmd}
	}}, err
}

func (s setup) duckDB(w workload) (program, error) {
	query, err := peerSource(w.trace, "longest_stage", ".sql")
	return program{name: "DuckDB", check: s.checkAnswer(w, readTuples), commands: func(output *os.File) []*exec.Cmd {
		cmd := s.sql(query, "TRACE="+s.trace(w.trace), fmt.Sprint("GAP_US=", w.gap.Microseconds()))
		if w.endedBy == "any" {
			cmd.Stdin = bytes.NewReader(bytes.Replace(query, []byte(" SEMI JOIN finished USING (job)"), nil, 1))
		}
		cmd.Stdout = output
		return []*exec.Cmd{cmd}
	}}, err
}

func (s setup) sql(query []byte, env ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.peers, "bin/duckdb"), "-bail")
	cmd.Stdin = bytes.NewReader(query)
	cmd.Env = append(os.Environ(), env...)
	cmd.Dir = s.cache
	return cmd
}

// writeWithSQL runs one of the peers' queries in dir, on the trace in source.
func (s setup) writeWithSQL(name, source, dir string) error {
	query, err := peerSources.ReadFile("peers/" + name)
	if err != nil {
		return err
	}
	cmd := s.sql(query, "TRACE="+source)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	return cmd.Run()
}

// flink compiles the DataStream job.
func (s setup) flink(w workload) (program, error) {
	const class = "FlinkLongestStage"
	jars, _ := filepath.Glob(filepath.Join(s.peers, "lib/python3.*/site-packages/pyflink/lib"))
	if len(jars) == 0 {
		return program{}, fmt.Errorf("%s does not hold apache-flink-libraries", s.peers)
	}
	dir := filepath.Join(s.cache, "flink-peer")
	classPath := dir + ":" + jars[0] + "/*"
	if err := os.RemoveAll(dir); err != nil {
		return program{}, err
	}
	if err := os.CopyFS(dir, peerSources); err != nil {
		return program{}, err
	}
	javac := exec.Command("javac", "-d", dir, "-cp", classPath, filepath.Join(dir, "peers", class+".java"))
	if out, err := javac.CombinedOutput(); err != nil {
		return program{}, fmt.Errorf("the Flink peer needs a JDK, 17 or later: %w %s", err, out)
	}
	return program{name: "Flink", check: s.checkAnswer(w, readTuples), commands: func(output *os.File) []*exec.Cmd {
		return []*exec.Cmd{exec.Command("java", "--add-opens=java.base/java.util=ALL-UNNAMED", "-cp", classPath, class, s.trace(w.trace), output.Name())}
	}}, nil
}

// igzip only inflates, with the files divided among processes, one for each core. Its text is thrown away, and
// its exit status says that the text matched the files' checksums.
func (s setup) igzip(w workload) (program, error) {
	files, err := filepath.Glob(filepath.Join(s.trace(w.trace), "*/*.gz"))
	return program{name: "igzip", check: func(string) error { return nil }, commands: func(*os.File) []*exec.Cmd {
		commands := make([]*exec.Cmd, min(runtime.NumCPU(), len(files)))
		for i := range commands {
			commands[i] = exec.Command(filepath.Join(s.peers, "bin/igzip"), "-dc")
		}
		for i, file := range files {
			cmd := commands[i%len(commands)]
			cmd.Args = append(cmd.Args, file)
		}
		return commands
	}}, err
}
