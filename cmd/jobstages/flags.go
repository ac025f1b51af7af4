package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"
)

// funcFlag defines a flag that calls set for each value, as typed. Its spelling is its name and what
// help shows for the value, as in "output FILE" or "gap 10m".
func funcFlag(spelling, usage string, set func(string) error) *cli.StringFlag {
	name, value, _ := strings.Cut(spelling, " ")
	return &cli.StringFlag{Name: name, DefaultText: value, Usage: usage, Validator: set, Local: true}
}

// valueFlag defines a flag whose last value counts.
func valueFlag[T any](into *T, spelling, usage string, parse func(string) (T, error)) cli.Flag {
	return funcFlag(spelling, usage, func(text string) (err error) {
		*into, err = parse(text)
		return err
	})
}

func textFlag(into *string, spelling, usage string) cli.Flag {
	return valueFlag(into, spelling, usage, func(text string) (string, error) { return text, nil })
}

func wholeFlag[T int | int64](into *T, spelling, usage string) cli.Flag {
	return valueFlag(into, spelling, usage, func(text string) (T, error) {
		n, err := strconv.ParseInt(text, 0, 64)
		if err != nil {
			return 0, errors.New("it is not a whole number")
		}
		return T(n), nil
	})
}

func parseCount[T int | int64](text string) (T, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 {
		return 0, errors.New("it is not a whole number from 1 up")
	}
	return T(n), nil
}

func switchFlag(into *bool, name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, Destination: into, Local: true}
}

// notEmpty refuses an empty value, which is most often an unset shell variable.
func notEmpty(text string) (string, error) {
	if text == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

// category moves flags from their command's help to "help flags".
func category(name string, flags ...cli.Flag) []cli.Flag {
	for _, f := range flags {
		f.(cli.CategorizableFlag).SetCategory(name)
	}
	return flags
}

// hasFlag reports whether cmd or a command under it has the flag.
func hasFlag(cmd *cli.Command, name string) bool {
	return slices.ContainsFunc(cmd.Flags, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) }) ||
		slices.ContainsFunc(cmd.Commands, func(sub *cli.Command) bool { return hasFlag(sub, name) })
}

// hidden keeps some of the flags out of the help.
func hidden(flags []cli.Flag, names ...string) []cli.Flag {
	for _, f := range flags {
		switch f := f.(type) {
		case *cli.StringFlag:
			f.Hidden = f.Hidden || slices.Contains(names, f.Name)
		case *cli.BoolFlag:
			f.Hidden = f.Hidden || slices.Contains(names, f.Name)
		}
	}
	return flags
}
