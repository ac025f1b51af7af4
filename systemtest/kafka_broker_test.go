//go:build kafka || recovery

package systemtest

import (
	"compress/gzip"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

// password is that of the user "reader". It must show up nowhere.
const password = "open-sesame-4711"

// broker is the tests' own, on free ports. It has a listener with no security, one with SASL, and one
// with TLS and SASL.
type broker struct {
	plain, sasl, secure string
	certificate         string
	env                 []string
}

var planBroker = sync.OnceValues(func() (*broker, error) {
	b := &broker{certificate: filepath.Join(scratch, "broker.crt")}
	var controller string
	for _, address := range []*string{&b.plain, &b.sasl, &b.secure, &controller} {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		*address = listener.Addr().String()
	}
	keys, properties := filepath.Join(scratch, "broker.pem"), filepath.Join(scratch, "broker.properties")
	settings := fmt.Sprintf(`listeners=PLAINTEXT://%s,SASL_PLAINTEXT://%s,SASL_SSL://%s,CONTROLLER://%s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
ssl.keystore.type=PEM
ssl.keystore.location=%s
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
allow.everyone.if.no.acl.found=true
`, b.plain, b.sasl, b.secure, controller, keys)
	for _, listener := range []string{"sasl_plaintext", "sasl_ssl"} {
		const module = "listener.name.%s.%s.sasl.jaas.config=org.apache.kafka.common.security.%s required %s;\n"
		settings += fmt.Sprintf(module, listener, "plain", "plain.PlainLoginModule", `user_reader="`+password+`"`) +
			fmt.Sprintf(module, listener, "scram-sha-256", "scram.ScramLoginModule", "") +
			fmt.Sprintf(module, listener, "scram-sha-512", "scram.ScramLoginModule", "")
	}
	b.env = append(os.Environ(), "KAFKA_STATE="+filepath.Join(scratch, "kafka"), "KAFKA_PROPERTIES="+properties,
		"KAFKA_PORT="+strings.TrimPrefix(b.plain, "127.0.0.1:"), "KAFKA_CONTROLLER_PORT="+strings.TrimPrefix(controller, "127.0.0.1:"))
	atExit = append(atExit, func() { _ = b.script("down") })
	if err := os.WriteFile(properties, []byte(settings), 0o600); err != nil {
		return nil, err
	}
	return b, selfSign(keys, b.certificate)
})

func selfSign(keysFile, certificateFile string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{NotBefore: time.Now(), NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "test broker"
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	if err := os.WriteFile(certificateFile, certificate, 0o600); err != nil {
		return err
	}
	return os.WriteFile(keysFile, append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), certificate...), 0o600)
}

func (b *broker) script(verb string) error {
	cmd := exec.CommandContext(context.Background(), "../cluster/kafka.sh", verb)
	cmd.Env = b.env
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("kafka.sh %s: %w\n%s", verb, err, out)
	}
	return nil
}

// topics is a pair of topics on the running broker, and the output folder of a job that follows them.
type topics struct {
	*broker
	t           *testing.T
	client      *kgo.Client
	admin       *kadm.Client
	tasks, jobs string
	out         string
	// sent counts the records that a job is to read.
	sent int64
}

func newTopics(t *testing.T) *topics {
	t.Helper()
	b, err := planBroker()
	testenv.Must(t, err)
	testenv.Must(t, b.script("up"))
	name := rand.Text()
	k := &topics{broker: b, t: t, tasks: "tasks-" + name, jobs: "jobs-" + name, out: filepath.Join(t.TempDir(), "out")}
	k.client = k.connect()
	k.admin = kadm.NewClient(k.client)
	k.create(k.tasks)
	k.create(k.jobs)
	return k
}

func (k *topics) connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(k.plain), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(100*time.Millisecond))...)
	testenv.Must(k.t, err)
	k.t.Cleanup(client.Close)
	return client
}

// create makes a topic of four partitions.
func (k *topics) create(topic string) {
	k.t.Helper()
	_, err := k.admin.CreateTopic(k.t.Context(), 4, 1, nil, topic)
	testenv.Must(k.t, err)
	await(k.t, "a new topic", func() bool {
		ends, err := k.admin.ListEndOffsets(k.t.Context(), topic)
		return err == nil && ends.Error() == nil && len(ends[topic]) == 4
	})
}

func (k *topics) send(records ...*kgo.Record) {
	k.t.Helper()
	testenv.Must(k.t, k.client.ProduceSync(k.t.Context(), records...).FirstErr())
	k.sent += int64(len(records))
}

// publishPart deals a part of the real trace out to three partitions, unevenly, and leaves partition 2
// empty. A job event is a record, and task events go by forties.
func (k *topics) publishPart(part int) {
	k.t.Helper()
	for i, topic := range []string{k.tasks, k.jobs} {
		z, err := gzip.NewReader(strings.NewReader(feed.Part(k.t, feed.Tables[i], part)))
		testenv.Must(k.t, err)
		text, err := io.ReadAll(z)
		testenv.Must(k.t, err)
		var records []*kgo.Record
		for rows := range slices.Chunk(slices.Collect(strings.Lines(string(text))), []int{40, 1}[i]) {
			partition := []int32{0, 0, 0, 0, 0, 1, 1, 3}[len(records)%8]
			records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: []byte(strings.Join(rows, ""))})
		}
		k.send(records...)
	}
}

// publishParts publishes every fourth part twice.
func (k *topics) publishParts(first, last int) {
	k.t.Helper()
	for part := first; part <= last; part++ {
		if k.publishPart(part); part%4 == 1 {
			k.publishPart(part)
		}
	}
}

// args is the command that follows the topics through a listener.
func (k *topics) args(listener string, more ...string) []string {
	return append([]string{"follow", "--output", k.out,
		"--task_input", "kafka://" + listener + "/" + k.tasks, "--job_input", "kafka://" + listener + "/" + k.jobs}, more...)
}

// properties returns the path of a client's file.
func (k *topics) properties(protocol, mechanism, password string) string {
	text := fmt.Sprintf("security.protocol=%s\nsasl.mechanism=%s\nsasl.username=reader\nsasl.password=%s\n", protocol, mechanism, password)
	if protocol == "SASL_SSL" {
		text += "ssl.ca.location=" + k.certificate
	}
	return testenv.WriteFile(k.t, k.t.TempDir(), "client.properties", text)
}

func (k *topics) status() outbox.Status {
	now, _ := outbox.Folder(k.out).Status(k.t.Context()) // There is none at first.
	return now
}

// awaitRead waits until the job has read all that was sent, and has no lag.
func (k *topics) awaitRead() {
	k.t.Helper()
	await(k.t, "all records to be read", func() bool {
		now := k.status()
		return now.Tasks.Records+now.Jobs.Records == k.sent && now.Tasks.Lag != nil && *now.Tasks.Lag+*now.Jobs.Lag == 0
	})
}

func (k *topics) awaitWarning(text string) {
	k.t.Helper()
	await(k.t, "the warning "+text, func() bool {
		return slices.ContainsFunc(k.status().Warnings, func(w outbox.Warning) bool { return strings.Contains(w.Text, text) })
	})
}

// wantResults also fails if a line came twice.
func (k *topics) wantResults(want string) {
	k.t.Helper()
	if diff := cmp.Diff(strings.Fields(want), strings.Fields(feed.Largest(k.t, feed.Lines(k.t, k.out)))); diff != "" {
		k.t.Errorf("largest counts (-want +got):\n%.2000s", diff)
	}
}

func (k *topics) wantTheTrace() {
	k.t.Helper()
	k.wantResults(testenv.ReadFile(k.t, testenv.Shared(k.t, "expected/parts-0-13.txt")))
	if end := k.status(); end.Late > 0 || end.Repeats == 0 || end.Tasks.Records+end.Jobs.Records != k.sent {
		k.t.Errorf("%+v: want no late row, some repeats, and each of %d records once", end.Totals, k.sent)
	}
}

// wantNoPassword looks at what the processes wrote, and at every file under the paths.
func wantNoPassword(t *testing.T, processes []*process, paths ...string) {
	t.Helper()
	for _, p := range processes {
		if strings.Contains(p.stdout.String()+p.stderr.String(), password) {
			t.Errorf("%s shows the password", p.cmd)
		}
	}
	for _, root := range paths {
		testenv.Must(t, filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.Contains(testenv.ReadFile(t, path), password) {
				t.Errorf("%s holds the password", path)
			}
			return err
		}))
	}
}
