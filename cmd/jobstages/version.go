package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core"
	"github.com/urfave/cli/v3"
)

// version is set by the Makefile. Otherwise Go's record of the build supplies it.
var version string

func versionCommand() *cli.Command {
	return &cli.Command{Name: "version", Usage: "Prints this program's version and Beam's", Action: func(_ context.Context, cmd *cli.Command) error {
		cli.ShowVersion(cmd.Root())
		return nil
	}}
}

func describeVersion() string {
	name := version
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	return fmt.Sprintf("jobstages %s (Apache Beam %s, %s, %s/%s)", name, core.SdkVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
