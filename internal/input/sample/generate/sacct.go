package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// burst is one session of a made-up user. Its times are seconds since the log's start.
type burst struct {
	user, partition string
	// pace is the mean time between two submissions, and 0 for an array.
	start, jobs, pace, run, cores, gpus int
}

type submission struct {
	*burst
	index, time int
}

const hour = 3600

// generateBatchLog returns two days on a cluster with 40 slots, first come first served. The longest session is a
// trickle, and the flood is another user's loop.
func generateBatchLog() []byte {
	random := rand.New(rand.NewPCG(22, 5))
	bursts := []burst{
		{"steady", "cpu", 1 * hour, 900, 100, 300, 1, 0},
		{"looper", "cpu", 14 * hour, 600, 1, 1200, 2, 0},
		{"trainer", "gpu", 15 * hour, 48, 0, 3000, 8, 2},
		{"sweeper", "cpu", 47 * hour, 200, 0, 1500, 4, 0},
	}
	for n := range 24 {
		bursts = append(bursts, burst{fmt.Sprint("user", 1+n%6), "cpu", n*2*hour + random.IntN(hour), 1 + random.IntN(8), 40, 900, 1 << random.IntN(5), 0})
	}
	var all []submission
	for i := range bursts {
		b := &bursts[i]
		for index, at := 0, b.start; index < b.jobs; index, at = index+1, at+random.IntN(2*b.pace+1) {
			all = append(all, submission{b, index, at})
		}
	}
	slices.SortStableFunc(all, func(a, b submission) int { return a.time - b.time })

	text, freeAt, id := []byte("JobID|User|Partition|Submit|Start|End|State|ReqCPUS|ReqTRES\n"), make([]int, 40), 5000
	for _, s := range all {
		slot := slices.Index(freeAt, slices.Min(freeAt))
		start := max(s.time+1, freeAt[slot])
		freeAt[slot] = start + s.run/2 + random.IntN(s.run)
		if s.pace > 0 || s.index == 0 {
			id++
		}
		text = s.appendRow(text, id, start, freeAt[slot], random.IntN(12) == 0)
	}
	return text
}

func (s submission) appendRow(text []byte, id, start, end int, failed bool) []byte {
	const exported = 48 * hour
	date := func(seconds int) string {
		if seconds > exported {
			return "Unknown"
		}
		return time.Date(2024, 3, 4, 0, 0, seconds, 0, time.UTC).Format("2006-01-02T15:04:05")
	}
	name, state := fmt.Sprint(id), "COMPLETED"
	if s.pace == 0 {
		name += fmt.Sprint("_", s.index)
	}
	switch {
	case start > exported:
		state = "PENDING"
	case end > exported:
		state = "RUNNING"
	case failed:
		state = "FAILED"
	}
	return fmt.Appendf(text, "%s|%s|%s|%s|%s|%s|%s|%d|cpu=%[8]d,gres/gpu=%d\n", name, s.user, s.partition, date(s.time), date(start), date(end), state, s.cores, s.gpus)
}
