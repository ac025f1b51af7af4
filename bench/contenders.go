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
	title string
	enter func(setup, question) (contender, error)
}

var peers = map[string]peer{
	"polars": {"Polars", setup.polars},
	"duckdb": {"DuckDB", setup.duckDB},
	"igzip":  {"igzip, inflating only", setup.igzip},
	"flink":  {"Flink DataStream", setup.flink},
}

// jobstages takes a command, with any flags of its own.
func (s setup) jobstages(call string, q question) contender {
	args := append(strings.Fields(call), "--trace", s.trace(q.trace), "--ended_by", q.endedBy)
	if args[0] == "sweep" {
		args = append(args, "--gaps", "1m,5m,"+q.gap.String()+",30m,1h")
	} else {
		args = append(args, "--gap", q.gap.String())
	}
	c := contender{name: "jobstages " + call, check: s.checkOf(args[0], q), commands: func(output *os.File) []*exec.Cmd {
		cmd := exec.Command(s.program, args...)
		cmd.Stdout = output
		return []*exec.Cmd{cmd}
	}}
	if kind, size := splitName(q.trace); kind == "rejects" {
		return listingRejects(c, size)
	}
	return c
}

// listingRejects has c go on past bad rows, and checks that it lists them all.
func listingRejects(c contender, size string) contender {
	const name = ".rejects"
	return contender{name: c.name, commands: func(output *os.File) []*exec.Cmd {
		commands := c.commands(output)
		commands[0].Args = append(commands[0].Args, "--rejects", output.Name()+name)
		return commands
	}, check: func(path string) error {
		listed := 0
		if err := eachLine(path+name, func(line string) {
			if strings.Contains(line, badTime) {
				listed++
			}
		}); err != nil {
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

func (s setup) polars(q question) (contender, error) {
	script, err := peerSource(q.trace, "longest_stage_polars", ".py")
	return contender{name: "Polars", check: s.agrees(q, readTuples), commands: func(output *os.File) []*exec.Cmd {
		cmd := exec.Command(s.python, "-", s.trace(q.trace))
		cmd.Stdin, cmd.Stdout = bytes.NewReader(script), output
		return []*exec.Cmd{cmd}
	}}, err
}

func (s setup) duckDB(q question) (contender, error) {
	query, err := peerSource(q.trace, "longest_stage", ".sql")
	return contender{name: "DuckDB", check: s.agrees(q, readTuples), commands: func(output *os.File) []*exec.Cmd {
		cmd := s.sql(query, "TRACE="+s.trace(q.trace), fmt.Sprint("GAP_US=", q.gap.Microseconds()))
		if q.endedBy == "any" {
			cmd.Stdin = bytes.NewReader(bytes.Replace(query, []byte(" SEMI JOIN finished USING (job)"), nil, 1))
		}
		cmd.Stdout = output
		return []*exec.Cmd{cmd}
	}}, err
}

func (s setup) sql(query []byte, env ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.peers, "bin/duckdb"), "-bail")
	cmd.Stdin, cmd.Env, cmd.Dir = bytes.NewReader(query), append(os.Environ(), env...), s.cache
	return cmd
}

// flink compiles the DataStream job.
func (s setup) flink(q question) (contender, error) {
	const class = "FlinkLongestStage"
	jars, _ := filepath.Glob(filepath.Join(s.peers, "lib/python3.*/site-packages/pyflink/lib"))
	if len(jars) == 0 {
		return contender{}, fmt.Errorf("%s does not hold apache-flink-libraries", s.peers)
	}
	dir := filepath.Join(s.cache, "flink-peer")
	classPath := dir + ":" + jars[0] + "/*"
	if err := os.RemoveAll(dir); err != nil {
		return contender{}, err
	}
	if err := os.CopyFS(dir, peerSources); err != nil {
		return contender{}, err
	}
	if out, err := exec.Command("javac", "-d", dir, "-cp", classPath, filepath.Join(dir, "peers", class+".java")).CombinedOutput(); err != nil {
		return contender{}, fmt.Errorf("the Flink peer needs a JDK, 17 or later: %w %s", err, out)
	}
	return contender{name: "Flink", check: s.agrees(q, readTuples), commands: func(output *os.File) []*exec.Cmd {
		return []*exec.Cmd{exec.Command("java", "--add-opens=java.base/java.util=ALL-UNNAMED", "-cp", classPath, class, s.trace(q.trace), output.Name())}
	}}, nil
}

// igzip only inflates, with the files dealt out to one process for each core. Its text is thrown away, and
// its exit status says that the text matched the files' checksums.
func (s setup) igzip(q question) (contender, error) {
	files, err := filepath.Glob(filepath.Join(s.trace(q.trace), "*/*.gz"))
	return contender{name: "igzip", check: func(string) error { return nil }, commands: func(*os.File) []*exec.Cmd {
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
