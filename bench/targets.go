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
		verdict := "missed"
		if t.met {
			verdict = "met"
		}
		printRow(t.measure, t.bound, t.got, verdict)
	}
}

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func printHeader(cells ...string) {
	printRow(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

// printScores prints a row in which each score after the first is also a multiple of it.
func printScores(label string, scores []score) {
	cells := []string{label, scores[0].String()}
	for _, s := range scores[1:] {
		cells = append(cells, fmt.Sprintf("%v ("+times+")", s, s.over(scores[0])))
	}
	printRow(cells...)
}
