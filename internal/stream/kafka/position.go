package kafka

import (
	"fmt"
	"slices"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/words"
)

// position is how far one topic has been read. Its JSON is part of the stored format.
type position struct {
	spec.Topic
	ID topicID `json:"id"`
	// Partitions is by number, and empty until the topic has been seen.
	Partitions []partition `json:"partitions"`
	// Stop is when the stop began for which each partition's Until was fixed.
	Stop   time.Time `json:"stop,omitzero"`
	Outage outage    `json:"outage,omitzero"`
	// PolicyChecked is the run that last asked whether the topic is compacted.
	PolicyChecked string `json:"policy_checked,omitempty"`
}

type partition struct {
	// Next is the first offset that has not been read. Reading goes up to Until, and End is where the
	// partition ended when it was last seen.
	Next  int64 `json:"next"`
	Until int64 `json:"until"`
	End   int64 `json:"end"`
	// From is the earliest time to expect from Next on, or 0 if that is unknown.
	From datatypes.Micros `json:"from_us"`
}

// resume returns a position for each address: a copy of the saved one if there is one. A topic keeps its
// position when it is reached through another broker; update then checks that it is the same topic.
func resume(saved []position, addresses []spec.Topic) []position {
	positions := make([]position, len(addresses))
	for i, a := range addresses {
		found := slices.IndexFunc(saved, func(p position) bool { return p.Topic == a })
		if found < 0 {
			found = slices.IndexFunc(saved, func(p position) bool { return p.Name == a.Name && !slices.Contains(addresses, p.Topic) })
		}
		if found >= 0 {
			positions[i] = saved[found]
			positions[i].Partitions = slices.Clone(saved[found].Partitions)
		}
		positions[i].Topic = a
	}
	return positions
}

// startAgain is the only way on from a loss.
var startAgain = fault.Messagef("to go on with what the topic holds now, start follow without {restore_from}, or on Prism remove _store from the output folder")

// update takes in how the topic looks now. Its error says which records are lost. stop is when the
// stream's stop began, or zero.
func (p *position) update(v view, stop time.Time) error {
	if len(p.Partitions) == 0 {
		p.ID = v.id
		for _, e := range v.partitions {
			p.Partitions = append(p.Partitions, partition{Next: e.start})
		}
	}
	if p.ID == (topicID{}) {
		p.ID = v.id // The broker was upgraded.
	}
	if v.id != p.ID || len(v.partitions) < len(p.Partitions) && v.id == (topicID{}) {
		return fault.Errorf("%v was made anew, so whatever the old topic held beyond the offsets read is missing (by partition: %s); %s",
			p.Topic, p.offsets(), startAgain)
	}
	// A partition that came later must be read from its very first offset.
	p.Partitions = append(p.Partitions, make([]partition, max(len(v.partitions)-len(p.Partitions), 0))...)
	for i, e := range v.partitions {
		read := &p.Partitions[i]
		switch {
		case read.Next < e.start:
			return fault.Errorf("%v partition %d: offsets %d to %d (%s) were removed before they were read, by retention or by hand; %s",
				p.Topic, i, read.Next, e.start-1, words.Count(e.start-read.Next, "record"), startAgain)
		case read.Next > e.end:
			return fault.Errorf("%v partition %d: offsets %d to %d were read and are now missing, so the topic was made anew or has lost data; %s",
				p.Topic, i, e.end, read.Next-1, startAgain)
		}
		read.End = e.end
		if stop.IsZero() || !stop.Equal(p.Stop) {
			read.Until = e.committed
		}
	}
	p.Stop = stop
	return nil
}

func (p *position) offsets() string {
	next := make([]int64, len(p.Partitions))
	for i, read := range p.Partitions {
		next[i] = read.Next
	}
	return fmt.Sprint(next)
}
