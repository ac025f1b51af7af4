package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/internal/sdk/fault"
)

// readingCategory holds the flags that each command's help names, and only "help flags" describes.
const readingCategory = "How to read the input"

// helpTemplate fits each command on a screen of 80 by 24. A command's UsageText is the flags of its example.
const helpTemplate = `{{.Usage}}.{{with .Description}}
{{.}}{{end}}

Usage:    {{.FullName}}{{if .Commands}} [COMMAND]{{end}}{{if .Arguments}} LOG...{{end}}{{if .UsageText}} FLAGS
Example:  {{.FullName}} {{.UsageText}}
{{end}}
{{- $plain := ""}}{{$reading := ""}}{{range .VisibleFlags}}
	{{- if not .Category}}{{$plain = print $plain " --" .Name}}{{if not $.Commands}}` + flagTemplate + `{{end}}
	{{- else if eq .Category "` + readingCategory + `"}}{{$reading = print $reading " --" .Name}}{{end}}
{{- end}}
{{- range .VisibleCommands}}
  {{.Name}}{{"\t"}}{{.Usage}}{{end}}
{{if and .Commands $plain}}
{{wrap (print "Each has its own --help. Those of run:" $plain " and those of jobstages help flags.") 0}}
{{else if $reading}}{{wrap (print "See jobstages help flags for" $reading) 0}}
{{end}}`

const (
	flagTemplate       = "\n  --{{.Name}} {{.DefaultText}}\t{{.Usage}}"
	categoriesTemplate = `{{range .VisibleFlagCategories}}{{if .Name}}{{.Name}}:{{range .Flags}}` + flagTemplate + "{{end}}\n\n{{end}}{{end}}"
)

func init() {
	cli.HelpPrinter = func(w io.Writer, _ string, cmd any) { printHelp(w, cmd.(*cli.Command)) }
	cli.VersionPrinter = func(root *cli.Command) { _, _ = fmt.Fprintln(root.Writer, root.Version) }
	// The library's own flags would take lines of each screen, and its -v would pass for --verbose.
	cli.HelpFlag = &cli.BoolFlag{Name: "help", Aliases: []string{"h"}, Hidden: true, Local: true}
	cli.VersionFlag = &cli.BoolFlag{Name: "version", Hidden: true, Local: true}
}

func printHelp(w io.Writer, cmd *cli.Command) {
	cli.HelpPrinterCustom(w, helpTemplate, cmd, map[string]any{"wrapAt": func() int { return 80 }})
}

func helpCommand() *cli.Command {
	return &cli.Command{Name: "help", Usage: "Describes a command, or further flags", SkipFlagParsing: true, Action: func(_ context.Context, cmd *cli.Command) error {
		root, topic := cmd.Root(), cmd.Args().First()
		switch {
		case topic == "" || topic == cmd.Name || strings.HasPrefix(topic, "-"):
			printHelp(root.Writer, root)
		case topic == "flags":
			cli.HelpPrinterCustom(root.Writer, categoriesTemplate, &cli.Command{Flags: slices.Concat(root.Flags, root.Command("follow").Flags)}, nil)
		case root.Command(topic) != nil:
			printHelp(root.Writer, root.Command(topic))
		default:
			return fault.Configf("%q is not a command", topic)
		}
		return nil
	}}
}

func describeCompletion(cmd *cli.Command) {
	cmd.Hidden, cmd.Usage = false, "Prints a script that completes commands and flags in a shell"
	cmd.Description = "For bash, put this in ~/.bashrc: source <(jobstages completion bash)"
}

// complete offers nothing where a flag's value may follow, so that the shell offers files.
func complete(ctx context.Context, cmd *cli.Command) {
	word := cmd.Args().First()
	if (word != "" || cmd.NumFlags() == 0) && !hasFlag(cmd, strings.TrimLeft(word, "-")) {
		cli.DefaultCompleteWithFlags(ctx, cmd)
	}
}
