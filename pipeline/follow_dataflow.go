package pipeline

import (
	"net"
	"slices"
	"strings"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/broker"
	"example.com/jobstages/pipeline/runner"
)

// checkDataflow is the part of [FollowConfig.Check] that is about workers in Google's cloud.
func (c FollowConfig) checkDataflow() error {
	switch {
	case c.Runner.Name != runner.Dataflow:
		return nil
	case c.KafkaConfig != "":
		return fault.Errorf("Dataflow's workers cannot read the file of {kafka_config}, so there the brokers must need no TLS and no login")
	case c.Runner.Detach && c.StopWhenIdle > 0:
		return fault.Errorf("on Dataflow, {stop_when_idle} cannot go with {detach}: nobody would cancel the job after its final flush")
	}
	files := Config{Runner: c.Runner, Trace: c.Trace, Output: c.Output, Rejects: c.Rejects}
	for _, name := range slices.Concat(c.TaskInputs, c.JobInputs, []string{c.Publish}) {
		if !broker.IsAddress(name) {
			files.TaskInputs = append(files.TaskInputs, name)
		} else if isOnLoopback(name) {
			return fault.Errorf("%s is on this machine's loopback interface, which Dataflow's workers cannot reach", name)
		}
	}
	return files.checkReach()
}

func isOnLoopback(topic string) bool {
	address, _ := broker.ParseAddress(topic) // Another check refuses a wrong one.
	host, _, _ := net.SplitHostPort(address.Broker)
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
