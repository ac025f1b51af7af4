package stages

import (
	"slices"
	"sort"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/spec"
)

// meets reports whether one of the group's stages meets a rule.
func (g *group) meets(rule spec.AlertRule, stage datatypes.Span) bool {
	if stage.Count < rule.Submits || rule.Within == 0 || stage.Last <= stage.First.Plus(rule.Within) {
		return stage.Count >= rule.Submits
	}
	first := sort.Search(len(g.Instants), func(i int) bool { return g.Instants[i].First >= stage.First })
	var count int64
	for _, now := range g.Instants[first:] {
		if now.First > stage.Last {
			break
		}
		for count += now.Count; g.Instants[first].First.Plus(rule.Within) < now.First; first++ {
			count -= g.Instants[first].Count
		}
		if count >= rule.Submits {
			return true
		}
	}
	return false
}

// instantExpiry returns the watermark from which no SUBMIT that may still come is near enough to count with one at t.
func (p RowParams) instantExpiry(t datatypes.Micros) beam.EventTime {
	return eventtime.After(after(t, p.Range), time.Duration(p.longestRate())*time.Microsecond)
}

// trimAt returns the watermark at which half of some group's instants can go.
func (r *record) trimAt(p RowParams) beam.EventTime {
	at := eventtime.Horizon
	for i := range r.Groups {
		if instants := r.Groups[i].Instants; len(instants) > 0 {
			at = min(at, p.instantExpiry(instants[len(instants)/2].Last))
		}
	}
	return at
}

// trim drops the instants that have expired.
func (r *record) trim(p RowParams, now beam.EventTime) {
	for i := range r.Groups {
		g := &r.Groups[i]
		g.Instants = slices.DeleteFunc(g.Instants, func(s datatypes.Span) bool { return p.instantExpiry(s.Last) <= now })
	}
}
