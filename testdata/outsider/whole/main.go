// Whole is a program of another module, which has package pipeline run the main job on Prism.
//
//	whole TRACE
package main

import (
	"context"
	"log"
	"os"

	"example.com/jobstages/pipeline"
	"example.com/jobstages/pipeline/runner"
)

func main() {
	c := pipeline.Config{Trace: os.Args[1], Writer: os.Stdout, Runner: runner.Runner{Name: runner.Prism}}
	if _, err := pipeline.Run(context.Background(), c); err != nil {
		log.Fatal(err)
	}
}
