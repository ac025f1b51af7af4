package main

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// generator writes the nth item of a trace that tests a limit, and the lines of the answer that
// the item adds.
type generator func(n int, tasks, jobs, answer *bytes.Buffer)

// badTime starts each bad row.
const badTime = "not-a-time"

var longBadRow = badTime + ",,1,0,,0," + strings.Repeat("u", 1100) + ",0,0,0.1,0.1,0.1,0\n"

var generators = map[string]generator{
	"jobs": oneTaskJob,
	"stages": func(n int, tasks, jobs, answer *bytes.Buffer) {
		if n == 0 {
			oneTaskJob(0, tasks, jobs, answer)
		} else {
			submit(tasks, 1+int64(n)*(defaultGap.Microseconds()+1), firstJob, n)
		}
	},
	"rejects": func(n int, tasks, jobs, answer *bytes.Buffer) {
		if n%100 == 0 {
			oneTaskJob(n, tasks, jobs, answer)
		}
		tasks.WriteString(longBadRow)
	},
}

const firstJob = 6_000_000_000

func oneTaskJob(n int, tasks, jobs, answer *bytes.Buffer) {
	time, job := 1+int64(n)*1_000_000, firstJob+int64(n)
	submit(tasks, time, job, 0)
	fmt.Fprintf(jobs, "%d,,%d,0,user%d,0,name,logical\n%d,,%[2]d,4,user%[3]d,0,name,logical\n", time, job, n%500, time+30_000_000)
	fmt.Fprintf(answer, "(%d,1)\n", job)
}

func submit(tasks *bytes.Buffer, time, job int64, task int) {
	fmt.Fprintf(tasks, "%d,,%d,%d,,0,user,0,0,0.1,0.1,0.1,0\n", time, job, task)
}

// generate writes size items, in ten parts of each table.
func generate(item generator, size, taskDir, jobDir, answerPath string) error {
	const parts = 10
	items, err := strconv.Atoi(size)
	if err != nil {
		return err
	}
	var answer bytes.Buffer
	for part := range parts {
		var tasks, jobs bytes.Buffer
		for n := part * items / parts; n < (part+1)*items/parts; n++ {
			item(n, &tasks, &jobs, &answer)
		}
		err = errors.Join(err, writePart(partPath(taskDir, part, parts), tasks.Bytes()), writePart(partPath(jobDir, part, parts), jobs.Bytes()))
	}
	if err != nil {
		return err
	}
	return writeAtomically(answerPath, answer.Bytes())
}
