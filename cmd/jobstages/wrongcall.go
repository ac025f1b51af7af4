package main

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/internal/sdk/fault"
)

// refuseArguments refuses the words that the library would pass over in silence.
func refuseArguments(_ context.Context, cmd *cli.Command) error {
	switch {
	case slices.ContainsFunc(cmd.Lineage()[1:], func(above *cli.Command) bool { return above.NumFlags() > 0 }):
		return fault.Configf("flags go after the command: %s FLAGS", cmd.FullName())
	case cmd.NArg() == 0 || cmd.SkipFlagParsing || len(cmd.Arguments) > 0:
		return nil
	case len(cmd.Commands) > 0 && cmd.NumFlags() == 0:
		return fault.Configf("%q is not a command", cmd.Args().First())
	}
	return fault.Configf("%q belongs to no flag; if the shell expanded a glob, put the glob in quotes", cmd.Args().First())
}

func rewordUsageError(ctx context.Context, cmd *cli.Command, err error, _ bool) error {
	if err := refuseArguments(ctx, cmd); err != nil {
		return err
	}
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !unknown {
		return fault.Configf("%s", strings.Replace(err.Error(), `" for flag -`, `" for flag --`, 1))
	}
	if meant := strings.ReplaceAll(name, "-", "_"); meant != name && hasFlag(cmd, meant) {
		return fault.Configf("there is no flag --%s; it is spelled --%s", name, meant)
	}
	return fault.Configf("this command has no flag --%s", name)
}
