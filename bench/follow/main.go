// Follow measures jobstages follow, and prints CSV. It runs on Linux.
//
//	go run ./bench/follow files bin/jobstages follow
//	go run ./bench/follow named bin/jobstages follow
//	go run ./bench/follow restart TRACE bin/jobstages follow
//	go run ./bench/follow parts TRACE bin/jobstages follow --dedup_range 6h --settle 0s
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
)

var tables = []string{"task_events", "job_events"}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) (err error) {
	usage := errors.New("usage: follow {files | named | restart TRACE | parts TRACE} JOBSTAGES follow [FLAGS]")
	if len(args) < 3 {
		return usage
	}
	dir, err := os.MkdirTemp("", "jobstages-follow-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	trace, err := filepath.Abs(args[1])
	switch {
	case err != nil:
		return err
	case args[0] == "files":
		return measureFiles(ctx, dir, args[1:])
	case args[0] == "named":
		return measureNamed(ctx, dir, args[1:])
	case args[0] == "restart":
		return measureRestart(ctx, trace, dir, args[2:])
	case args[0] == "parts":
		return measureParts(ctx, trace, dir, args[2:])
	}
	return usage
}
