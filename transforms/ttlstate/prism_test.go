package ttlstate_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/transforms/ttlstate"
)

func init() {
	beam.RegisterDoFn(&rereadFn{})
	register.Emitter1[int]()
}

// rereadFn emits the length of a List, and then of a plain bag, after each was cut down in the same call.
type rereadFn struct {
	List  ttlstate.List[failure]
	Bag   state.Bag[failure]
	Timer timers.EventTime
}

func (fn *rereadFn) ProcessElement(now beam.EventTime, sp state.Provider, tp timers.Provider, _ string, f failure, emit func(int)) error {
	errs := []error{fn.List.Add(sp, tp, now, failure{Minute: 1}, f, f)}
	_, err := fn.List.Read(sp, now)
	list, again := fn.List.Read(sp, now)
	emit(len(list))

	errs = append(errs, err, again, fn.Bag.Add(sp, f))
	_, _, err = fn.Bag.Read(sp)
	errs = append(errs, err, fn.Bag.Clear(sp))
	bag, _, err := fn.Bag.Read(sp)
	emit(len(bag))
	return errors.Join(append(errs, err)...)
}

func (*rereadFn) OnTimer(state.Provider, timers.Provider, string, timers.Context, func(int)) {}

// When the cleared bag's length becomes 0, Beam is mended and List.Clear can use Bag.Clear.
func TestReadAfterExpiryInTheSameCall(*testing.T) {
	p, s := beam.NewPipelineWithRoot()
	timer := timers.InEventTime("timer")
	fn := &rereadFn{List: ttlstate.NewList[failure]("list", time.Minute, timer), Bag: state.MakeBagState[failure]("bag"), Timer: timer}
	passert.Equals(s, beam.ParDo(s, fn, beam.ParDo(s, byAccount, beam.Create(s, failure{"admin", 60}))), 2, 1)
	run(p)
}

func TestTheDirectRunnerIsRefused(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	timer := timers.InEventTime("timer")
	fn := &countFn{Recent: ttlstate.NewList[failure]("recent", time.Minute, timer), Timer: timer}
	beam.ParDo0(s, fn, beam.ParDo(s, byAccount, beam.Create(s, failure{"admin", 1})))
	if err := submit.Direct(t.Context(), p); err == nil || !strings.Contains(err.Error(), `"recent" needs state and timers`) {
		t.Errorf("got %v", err)
	}
}
