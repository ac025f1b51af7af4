package main

import (
	"errors"
	"os"
	"runtime/pprof"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/internal/runner/submit"
)

// diagnostics says how much a run reports about itself.
type diagnostics struct {
	quiet, verbose            bool
	cpuProfile, memoryProfile string
}

func (d *diagnostics) flags() []cli.Flag {
	return append([]cli.Flag{
		switchFlag(&d.quiet, "quiet", "show no progress and no summary"),
		switchFlag(&d.verbose, "verbose", "show Beam's log as well"),
	}, category("Profiles of this process, for go tool pprof",
		valueFlag(&d.cpuProfile, "cpu_profile FILE", "where the time goes", notEmpty),
		valueFlag(&d.memoryProfile, "memory_profile FILE", "what is allocated", notEmpty),
	)...)
}

// around calls run with the log and the profiles that were asked for.
func (d *diagnostics) around(run func() error) (err error) {
	submit.SetVerbose(d.verbose)
	var cpu, memory *os.File
	if d.memoryProfile != "" {
		if memory, err = os.Create(d.memoryProfile); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, pprof.Lookup("allocs").WriteTo(memory, 0), memory.Close()) }()
	}
	if d.cpuProfile != "" {
		if cpu, err = os.Create(d.cpuProfile); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, cpu.Close()) }()
		if err = pprof.StartCPUProfile(cpu); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	return run()
}
