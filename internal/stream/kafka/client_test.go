package kafka

import (
	"net"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/stream/broker"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/testenv"
)

func TestAStartWithoutABrokerFails(t *testing.T) {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	var p source.Params
	p.Spec.Topics = [2][]spec.Topic{{{Broker: listener.Addr().String(), Name: "tasks"}}, {{Broker: listener.Addr().String(), Name: "jobs"}}}
	wantError(t, Check(t.Context(), p), "/tasks: the broker did not answer within 7s")
	testenv.Must(t, listener.Close())
	wantError(t, Check(t.Context(), p), "/tasks: no broker is listening")
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// onCluster has a rig read the topic "tasks" of a broker in this process, which holds two SUBMITs.
func onCluster(t *testing.T, topicConfig map[string]*string, options ...kfake.Opt) (*rig, *kfake.Cluster) {
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(2))...)
	testenv.Must(t, err)
	t.Cleanup(cluster.Close)
	address := spec.Topic{Broker: cluster.ListenAddrs()[0], Name: "tasks"}
	client, err := broker.Connect(address, "", kgo.DefaultProduceTopic(address.Name))
	testenv.Must(t, err)
	defer client.Close()
	_, err = kadm.NewClient(client).CreateTopic(t.Context(), 3, 1, topicConfig, address.Name)
	testenv.Must(t, err)
	testenv.Must(t, client.ProduceSync(t.Context(), kgo.KeyStringRecord("a", submit(hour, 1)), kgo.KeyStringRecord("b", submit(hour, 2))).FirstErr())
	r := newRig(t)
	r.params.Spec.Topics, r.params.Spec.EndedBy = [2][]spec.Topic{{address}}, datatypes.AnyJob
	return r, cluster
}

func TestACompactedTopicIsRefusedUnlessAllowed(t *testing.T) {
	for policy, refused := range map[string]bool{"delete": false, "compact": true, "delete,compact": true} {
		r, _ := onCluster(t, map[string]*string{"cleanup.policy": &policy})
		if refused {
			_, err := r.poll()
			for _, err := range []error{err, Check(t.Context(), r.params)} {
				if err == nil || !strings.Contains(err.Error(), "tasks is compacted") || r.events > 0 {
					t.Errorf("%s: %d events, and the error %v", policy, r.events, err)
				}
			}
			r.params.Spec.Stream.KafkaConfig = testenv.WriteFile(t, t.TempDir(), "client", "jobstages.allow.compacted=true\n")
		}
		testenv.Must(t, Check(t.Context(), r.params))
		r.want(2, hour)
		r.wantWarnings()
	}
}

func TestALateRowIsListedByItsRecordAndLine(t *testing.T) {
	r := newRig(t)
	r.params.Spec.Topics[spec.Jobs], r.params.Spec.EndedBy = nil, datatypes.AnyJob
	r.tasks.publish(0, hourly(submit, 1, 9)...)
	r.want(9, 9*hour)
	r.tasks.publish(0, submit(9*hour+1, 1)+"\n\n"+submit(hour, 2)+"\n"+submit(9*hour+2, 3))
	_, err := r.poll()
	testenv.Must(t, err)
	if len(r.badRows) != 1 || len(r.badRows[0].Rows) != 1 {
		t.Fatalf("listed %+v", r.badRows)
	}
	if got := r.badRows[0]; !strings.HasSuffix(got.File, "partition 0 offset 9") || got.Rows[0].Line != 3 || got.Rows[0].Text != submit(hour, 2) {
		t.Errorf("listed %+v", got)
	}
}

// A 3.x broker with an old inter.broker.protocol.version offers fetches by ID, and gives no IDs.
func TestABrokerWithNoTopicIDsIsRead(t *testing.T) {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(int16(kmsg.Metadata), 9)
	r, cluster := onCluster(t, nil, kfake.MaxVersions(versions))
	cluster.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if fetch := request.(*kmsg.FetchRequest); fetch.MaxWaitMillis == 0 || fetch.MinBytes > 0 {
			t.Errorf("a fetch waits %d ms for %d bytes; tiered storage needs a deadline, and a poll an answer at once", fetch.MaxWaitMillis, fetch.MinBytes)
		}
		return nil, nil, false
	})
	r.want(2, hour)
}
