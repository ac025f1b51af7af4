// Jobstages finds the stages of the jobs in a cluster's event log. Run it with --help for its commands.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/urfave/cli/v3"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/pipeline"
)

// The exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitWrongCall   = 2
	exitInterrupted = 130
)

func main() {
	if isWorkerCall(os.Args[1:]) {
		flag.Parse()
		beam.Init()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, console{os.Stdout, os.Stderr}, os.Args[1:]))
}

// newProgram returns the tree of commands, whose root is the main job.
func newProgram(con console) *cli.Command {
	root := batchCommands(con, false)
	root.Name, root.EnableShellCompletion, root.HideHelpCommand = "jobstages", true, true
	root.Commands = append(root.Commands, batchCommands(con, true), followCommand(con), collectCommand(con), stopCommand(con), versionCommand(), helpCommand())
	root.Version, root.ConfigureShellCompletionCommand = describeVersion(), describeCompletion
	root.ArgValidator, root.OnUsageError = refuseArguments, rewordUsageError
	root.ExitErrHandler = func(context.Context, *cli.Command, error) {} // The default one may exit.
	_ = root.Walk(func(cmd *cli.Command) error {
		cmd.ShellComplete = complete
		return nil
	})
	return root
}

func execute(ctx context.Context, con console, args []string) int {
	root := newProgram(con)
	if len(args) == 0 {
		printHelp(con.err, root)
		return exitWrongCall
	}
	// The library ignores a failed write of its help, so that is gathered and written here.
	var help bytes.Buffer
	root.Writer = &help
	err := root.Run(ctx, append([]string{root.Name}, args...))
	named := root.Command(args[0])
	if named == nil && !strings.HasPrefix(args[0], "-") {
		err = fault.Configf("%q is not a command", args[0]) // With --help after it too.
	} else if help.Len() > 0 {
		_, err = con.results(ctx).Write(help.Bytes())
	}
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, pipeline.ErrConfig):
		if named != nil && named.Name != "help" {
			root = named
		}
		con.notef("jobstages: %v (see %s --help)\n", err, root.FullName())
		return exitWrongCall
	case ctx.Err() != nil && !errors.Is(err, pipeline.ErrIncomplete):
		_, more, _ := strings.Cut(fault.Of(err).AsFlags(), "\n")
		con.notef("jobstages: %s\n", strings.TrimSpace("interrupted\n"+more))
		return exitInterrupted
	}
	con.notef("jobstages: %v\n", err)
	return exitFailed
}
