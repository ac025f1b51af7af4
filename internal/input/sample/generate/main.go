// Generate writes the demo's trace into the working directory: a day on a small cluster, whose jobs
// submit their tasks in waves. It also writes the demo's batch log. The seeds are fixed.
package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/klauspost/compress/gzip"

	"example.com/jobstages/datatypes"
)

const (
	second = 1e6
	start  = 600 * second
	end    = start + 24*3600*second
)

type row struct {
	time int64
	text string
}

type cluster struct {
	random      *rand.Rand
	tasks, jobs []row
}

func main() {
	tasks, jobs := generate()
	if err := errors.Join(write("task_events.csv.gz", tasks), write("job_events.csv.gz", jobs), write("sacct.txt.gz", generateBatchLog())); err != nil {
		log.Fatal(err)
	}
}

func generate() (tasks, jobs []byte) {
	c := cluster{random: rand.New(rand.NewPCG(2011, 2019))}
	const jobCount = 64
	for n := range int64(jobCount) {
		c.runJob(7_000_000_000+n*1000+c.random.Int64N(1000), start+(float64(n)+c.random.Float64())*(end-start)/jobCount)
	}
	return render(c.tasks), render(c.jobs)
}

// between draws from low to high, with each order of magnitude as likely as the next.
func (c *cluster) between(low, high float64) float64 {
	return low * math.Pow(high/low, c.random.Float64())
}

func (c *cluster) runJob(job int64, now float64) {
	c.jobEvent(now, job, datatypes.Submit)
	crashes := c.random.IntN(8) == 0
	task := 0
	for range 1 + int(c.between(1, 7)) {
		width, pace := int(c.between(1, 400)), c.between(0.2, 20)*second
		for range width {
			now += c.random.ExpFloat64() * pace
			c.taskEvent(now, job, task, datatypes.Submit)
			if crashes {
				now += c.between(2, 60) * second
				c.taskEvent(now, job, task, datatypes.Fail)
			} else {
				c.taskEvent(now+c.between(30, 900)*second, job, task, datatypes.Finish)
				task++
			}
		}
		now += c.between(180, 7200) * second
	}
	endings := []datatypes.EventType{datatypes.Finish, datatypes.Finish, datatypes.Finish, datatypes.Kill, datatypes.Fail}
	c.jobEvent(now, job, endings[c.random.IntN(len(endings))])
}

func (c *cluster) taskEvent(time float64, job int64, task int, t datatypes.EventType) {
	c.tasks = append(c.tasks, row{int64(time), fmt.Sprintf(",,%d,%d,,%d,user%d,0,2,0.0125,0.0159,0.0004,0\n", job, task, t, job%7)})
}

func (c *cluster) jobEvent(time float64, job int64, t datatypes.EventType) {
	c.jobs = append(c.jobs, row{int64(time), fmt.Sprintf(",,%d,%d,user%d,0,job%d,kind%d\n", job, t, job%7, job%1000, job%5)})
}

// render leaves out what happens after the day's end, so that some jobs are still running.
func render(rows []row) []byte {
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.time, b.time) })
	var text []byte
	for _, r := range rows {
		if r.time <= end {
			text = fmt.Append(text, r.time, r.text)
		}
	}
	return text
}

func write(name string, text []byte) error {
	var packed bytes.Buffer
	z, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return err
	}
	_, err = z.Write(text)
	if err = errors.Join(err, z.Close()); err != nil {
		return err
	}
	return os.WriteFile(name, packed.Bytes(), 0o644)
}
