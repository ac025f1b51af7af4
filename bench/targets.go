package main

import (
	"fmt"
	"strings"
)

// target is a figure beside the bound that it should keep.
type target struct {
	measure, bound, got string
	met                 bool
}

// The formats of a target's figures.
const (
	times     = "%.2f×"
	megabytes = "%.0f MB"
	percent   = "%.1f%%"
)

func atLeast(measure, format string, got, bound float64) target {
	return target{measure, "at least " + fmt.Sprintf(format, bound), fmt.Sprintf(format, got), got >= bound}
}

func atMost(measure, format string, got, bound float64) target {
	return target{measure, "at most " + fmt.Sprintf(format, bound), fmt.Sprintf(format, got), got <= bound}
}

func printTargets(targets []target) {
	if len(targets) == 0 {
		return
	}
	fmt.Print("\ntargets\n\n")
	printHeader("measure", "target", "measured", "")
	for _, t := range targets {
		status := "missed"
		if t.met {
			status = "met"
		}
		printRow(t.measure, t.bound, t.got, status)
	}
}

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func printHeader(cells ...string) {
	printRow(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

// printResults prints a row in which each result after the first is also a multiple of it.
func printResults(label string, results []result) {
	cells := []string{label, results[0].String()}
	for _, s := range results[1:] {
		cells = append(cells, fmt.Sprintf("%v ("+times+")", s, s.over(results[0])))
	}
	printRow(cells...)
}
