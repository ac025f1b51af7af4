package runner

import (
	"net"
	"slices"
	"strings"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
)

// CheckReach refuses settings that need the workers, or the launcher, to be where they are not.
// paths are those that the workers open besides the Spec's.
func (r Runner) CheckReach(s spec.Spec, paths ...string) error {
	switch {
	case r.Can().LocalFiles:
		return nil
	case s.Stream.KafkaConfig != "":
		return fault.Errorf("Dataflow's workers cannot read the file of {kafka_config}, so there the brokers must need no TLS and no login")
	case r.Detach && s.Stream.StopWhenIdle > 0:
		return fault.Errorf("on Dataflow, {stop_when_idle} cannot go with {detach}: nobody would cancel the job after its final flush")
	}
	for _, path := range slices.Concat(s.FileInputs(spec.Tasks), s.FileInputs(spec.Jobs), []string{s.Trace, s.Output, s.Rejects}, paths) {
		if path != "" && !store.IsRemote(path) && !store.IsEmbedded(path) {
			return fault.Errorf("%s is a local path, which the workers of {runner} %s cannot reach; use a gs:// address", path, r.Name)
		}
	}
	for _, topic := range append(slices.Concat(s.Topics[:]...), s.PublishTo) {
		if host, _, _ := net.SplitHostPort(topic.Broker); strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback() {
			return fault.Errorf("%s is on this machine's loopback interface, which Dataflow's workers cannot reach", topic)
		}
	}
	return nil
}
