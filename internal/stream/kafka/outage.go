package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/internal/stream/source"
)

var (
	errNoTopic    = errors.New("there is no such topic")
	errSilent     = errors.New("the broker did not answer")
	errIncomplete = errors.New("the broker's answer is incomplete")
)

const (
	// retryPause is the time between two tries to reach a topic. One quick failure is worth no word:
	// leaders change, and idle connections are closed.
	retryPause = time.Second
	// outagePatience is how long a stop waits for a topic that cannot be reached, and how long a topic
	// may seem not to exist, as it may to a broker that has just started.
	outagePatience = 10 * time.Second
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
	// Told holds the causes that the operator has been warned of.
	Told []string `json:"told"`
}

func (o *outage) lasts() bool { return !o.Since.IsZero() }

// note adds a failure. Its error means that waiting is of no use.
func (o *outage) note(t *source.Poll, a Address, err error) error {
	now, again := t.Now(), o.lasts()
	if !again {
		*o = outage{Run: t.Params.Run, Since: now}
	}
	if o.Tried = now; !again || o.Cause != cause(err) {
		o.Cause, o.CauseSince = cause(err), now
	}
	if errors.Is(err, errNoTopic) && now.Sub(o.CauseSince) >= outagePatience {
		return fmt.Errorf("%v was deleted, with any records that had not been read", a)
	}
	if (again || errors.Is(err, errSilent)) && !slices.Contains(o.Told, o.Cause) {
		o.Told = append(slices.Clip(o.Told), o.Cause)
		t.Warnf("%v; waiting, and trying again", explain(a, err))
	}
	return nil
}

// end notes that the topic can be read.
func (o *outage) end(t *source.Poll, a Address) {
	if len(o.Told) > 0 {
		t.Warnf("%v can be read again after %v; going on where it stopped", a, t.Now().Sub(o.Since).Round(time.Second))
	}
	*o = outage{}
}

// outlastsStop reports whether a stop has waited long enough.
func (o *outage) outlastsStop(t *source.Poll) bool {
	return t.Stopping() && min(o.Tried.Sub(o.Since), o.Tried.Sub(t.State.Stopping)) >= outagePatience
}

// explain words a failure to talk to the brokers.
func explain(a Address, err error) error {
	if likely := cause(err); likely != "" && !errors.Is(err, errNoTopic) {
		err = fmt.Errorf("%s: %w", likely, err)
	}
	return fmt.Errorf("cannot read %v: %w", a, err)
}

// cause returns the likely cause of a failure, if it is a known one.
func cause(err error) string {
	var refusal *kgo.ErrFirstReadEOF
	var certificate *tls.CertificateVerificationError
	var notTLS tls.RecordHeaderError
	switch {
	case errors.Is(err, errNoTopic):
		return errNoTopic.Error()
	case errors.Is(err, syscall.ECONNREFUSED):
		return "no broker is listening"
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return "the broker refused the credentials"
	case errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		return "the broker does not take this sasl.mechanism"
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return "this user may not read the topic"
	case errors.As(err, &certificate):
		return "the broker's certificate is not trusted (see ssl.ca.location in `KafkaConfig`)"
	case strings.Contains(err.Error(), "tls endpoint"): // The client has no type for this error.
		return "the broker wants TLS (see security.protocol in `KafkaConfig`)"
	case errors.As(err, &refusal), errors.As(err, &notTLS), errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return "the broker hung up, as one does that is stopping or that wants another security.protocol (see `KafkaConfig`)"
	}
	return ""
}
