package outbox

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/tracker/stages"
)

func TestRowsWaitInTheFolderWhileTheBrokerIsDown(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "bursts"))
	must(t, err)
	defer cluster.Close()
	p := Params{Spec: specOf(t, Folder(t.TempDir()), allTables)}
	c, write := startWriter(t, p)
	write(rowOf(spec.EmitAlerts, "before any topic", 1, 2, 2))
	c.Leave()

	hangsUp := httptest.NewServer(http.NotFoundHandler())
	defer hangsUp.Close()
	p.Spec.PublishTo = spec.Topic{Broker: hangsUp.Listener.Addr().String(), Name: "bursts"}
	c, write = startWriter(t, p)
	write(rowOf(spec.EmitAlerts, "ann", 1, 2, 2))
	for s := (Status{}); s.WarningCount == 0 || s.Unpublished != 1; time.Sleep(localPace) {
		write()
		s = c.Status(t.Context())
	}
	c.Leave()

	p.Spec.PublishTo.Broker = cluster.ListenAddrs()[0]
	for _, rows := range [][]stages.Row{{rowOf(spec.EmitResults, "bob", 0, 0, 3)}, nil} {
		c, write = startWriter(t, p)
		write(rows...)
		c.shared.publisher.courier.flush()
		c.Leave()
	}

	client, err := kgo.NewClient(kgo.SeedBrokers(p.Spec.PublishTo.Broker), kgo.ConsumeTopics("bursts"))
	must(t, err)
	defer client.Close()
	var got []string
	for r := range client.PollFetches(t.Context()).RecordsAll() {
		got = append(got, string(r.Key)+" "+string(r.Value))
	}
	same(t, []string{
		`ann {"table":"alerts","job_id":"ann","start_us":1,"end_us":2,"submits":2}`, `bob {"table":"results","job_id":"bob","submits":3}`,
	}, got)
}
