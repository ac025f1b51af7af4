package kafka

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/stream/broker"
	"example.com/jobstages/internal/stream/source"
)

var (
	errNoTopic    = errors.New("there is no such topic")
	errIncomplete = errors.New("the broker's answer is incomplete")
)

const (
	// retryPause is the time between two tries to reach a topic. One quick failure gets no warning:
	// leaders change, and idle connections are closed.
	retryPause = time.Second
	// outageTimeout is how long a stop waits for a topic that cannot be reached, and how long a topic
	// may seem not to exist, as it may to a broker that has just started.
	outageTimeout = 10 * time.Second
)

// outage is a run of failures to read a topic. The zero value means that all is well.
type outage struct {
	// Run is the submission that saw it. The time for which a job was down counts for nothing.
	Run   string    `json:"run"`
	Since time.Time `json:"since"`
	Tried time.Time `json:"tried"`
	// Cause is that of the last failure, and has held since CauseSince.
	Cause      string    `json:"cause"`
	CauseSince time.Time `json:"cause_since"`
	// Warned holds the causes that the operator has been warned of.
	Warned []string `json:"told"`
}

func (o *outage) active() bool { return !o.Since.IsZero() }

// record adds a failure. Its error means that waiting is of no use.
func (o *outage) record(poll *source.Poll, a spec.Topic, err error) error {
	now, again := poll.Now(), o.active()
	if !again {
		*o = outage{Run: poll.Params.Link.Run, Since: now}
	}
	o.Tried = now
	if likely := cause(err); !again || o.Cause != likely {
		o.Cause, o.CauseSince = likely, now
	}
	if errors.Is(err, errNoTopic) && now.Sub(o.CauseSince) >= outageTimeout {
		return fmt.Errorf("%v was deleted, with any records that had not been read", a)
	}
	if (again || errors.Is(err, broker.ErrSilent)) && !slices.Contains(o.Warned, o.Cause) {
		o.Warned = append(slices.Clip(o.Warned), o.Cause)
		poll.Warnf("%v; waiting, and trying again", explain(a, err))
	}
	return nil
}

// end notes that the topic can be read.
func (o *outage) end(poll *source.Poll, a spec.Topic) {
	if len(o.Warned) > 0 {
		poll.Warnf("%v can be read again after %v; going on where it stopped", a, poll.Now().Sub(o.Since).Round(time.Second))
	}
	*o = outage{}
}

// stopTimedOut reports whether a stop has waited long enough.
func (o *outage) stopTimedOut(poll *source.Poll) bool {
	return poll.Stopping() && min(o.Tried.Sub(o.Since), o.Tried.Sub(poll.State.Stopping)) >= outageTimeout
}

func explain(a spec.Topic, err error) error {
	return fault.Errorf("cannot read %v: %w", a, broker.Explain(err))
}

// cause tells one kind of failure from another.
func cause(err error) string {
	if errors.Is(err, errNoTopic) {
		return errNoTopic.Error()
	}
	return broker.LikelyCause(err)
}
