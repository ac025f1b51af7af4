package ttlstate_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"example.com/jobstages/transforms/ttlstate"
)

func init() {
	register.Function1x3(byAccount)
	beam.RegisterDoFn(&countFn{})
}

// failure is a failed login.
type failure struct {
	Account string
	Minute  int64
}

func (f failure) EventTime() beam.EventTime { return beam.EventTime(f.Minute * 60_000) }

func byAccount(f failure) (beam.EventTime, string, failure) { return f.EventTime(), f.Account, f }

// countFn counts an account's failures in the last ten minutes.
type countFn struct {
	Recent ttlstate.List[failure]
	Timer  timers.EventTime
}

func (fn *countFn) Setup(ctx context.Context) error { return fn.Recent.Setup(ctx) }

func (fn *countFn) ProcessElement(now beam.EventTime, sp state.Provider, tp timers.Provider, account string, f failure) error {
	recent, err := fn.Recent.Read(sp, now)
	if err != nil {
		return err
	}
	fmt.Printf("%s, minute %d: %d before\n", account, f.Minute, len(recent))
	return fn.Recent.Add(sp, tp, now, f)
}

func (fn *countFn) OnTimer(now beam.EventTime, sp state.Provider, _ timers.Provider, _ string, timer timers.Context) error {
	_, err := fn.Recent.OnTimer(sp, now, timer)
	return err
}

func run(p *beam.Pipeline) {
	beam.Init()
	*jobopts.Experiments = "prism_disable_sdf_split"
	if _, err := prism.Execute(context.Background(), p); err != nil {
		log.Fatal(err)
	}
}

func ExampleList() {
	p, s := beam.NewPipelineWithRoot()
	failures := beam.Create(s, failure{"admin", 1}, failure{"admin", 5}, failure{"admin", 9}, failure{"admin", 17})

	timer := timers.InEventTime("timer")
	fn := &countFn{Recent: ttlstate.NewList[failure]("recent", 10*time.Minute, timer), Timer: timer}
	beam.ParDo0(s, fn, beam.ParDo(s, byAccount, failures))
	run(p)
	// Output:
	// admin, minute 1: 0 before
	// admin, minute 5: 1 before
	// admin, minute 9: 2 before
	// admin, minute 17: 1 before
}
