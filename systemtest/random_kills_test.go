//go:build recovery

package systemtest

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
)

// The seed fixes the pauses and the choices. What a kill meets still depends on the machine's speed.
func TestRandomKills(t *testing.T) {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("SEED"), "1"), 10, 64)
	testenv.Must(t, err)
	t.Logf("SEED=%d", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	pause := func(most time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(most)))) }

	s := newStream(t)
	began, killed := time.Now(), map[int]bool{}
	// killOne waits for a worker, and kills it a while later. Only the end of the job spares it.
	killOne := func(when string, within time.Duration) {
		var living []int
		await(t, "a worker", func() bool {
			living = slices.DeleteFunc(slices.Sorted(maps.Keys(s.c.workers(t))), func(pid int) bool { return killed[pid] })
			return len(living) > 0 || status(t, s.job).Ended()
		})
		choice := random.IntN(2)
		pause(within)
		if len(living) == 0 {
			return
		}
		pid := living[choice%len(living)]
		if _, ours := s.c.workers(t)[pid]; ours && syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed[pid] = true
			t.Logf("killed a worker %s, at %v", when, time.Since(began).Round(time.Millisecond))
		}
	}

	// At parallelism 3, both TaskManagers have a worker.
	s.launcher = s.command("--parallelism", "3")
	s.job = s.c.job(t, s.launcher)
	killOne("at the start", 500*time.Millisecond)
	killOne("at the start", 2*time.Second)
	s.feedThrough(1)
	for ; s.next <= lastPart; s.next++ {
		s.deliver(s.next, "")
		if random.IntN(4) == 0 {
			s.deliverAgain(random.IntN(s.next))
		}
		pause(time.Second)
		if random.IntN(3) == 0 {
			killOne("on the way", 3*time.Second)
		}
	}
	testenv.Must(t, outbox.Folder(s.out).Stop(t.Context()))
	killOne("after the stop file", 300*time.Millisecond)
	killOne("after the stop file", 3*time.Second)
	await(t, "the final flush", func() bool { return s.status().Finished || status(t, s.job).Ended() })
	killOne("after the final flush", 300*time.Millisecond)

	s.checkAnswer()
	s.launcher.exits(0, "Flink is recovering from a failure")
}
