// Package broker connects to Kafka, for the source that reads topics and for the writer that publishes to one.
package broker

import (
	"context"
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

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// Connect returns a client of a's cluster. It reads configFile, a file of properties, unless that is empty.
func Connect(a spec.Topic, configFile string, options ...kgo.Opt) (*kgo.Client, error) {
	security, err := loadConfig(configFile)
	if err != nil {
		return nil, err
	}
	ours := []kgo.Opt{kgo.SeedBrokers(a.Broker), kgo.ClientID("jobstages"), kgo.DisableClientMetrics()}
	return kgo.NewClient(slices.Concat(security, ours, options)...)
}

// ErrSilent is the error of a request that took too long.
var ErrSilent = errors.New("the broker did not answer")

// WithTimeout returns a context that ends with [ErrSilent].
func WithTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w within %v", ErrSilent, limit))
}

// Within closes the client if work takes too long, since a handshake does not heed its context.
func Within(ctx context.Context, client *kgo.Client, limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := WithTimeout(ctx, limit)
	defer cancel()
	stop := context.AfterFunc(ctx, client.Close)
	err := work(ctx)
	if !stop() {
		return context.Cause(ctx)
	}
	return err
}

// Explain adds the likely cause to a failure to talk to the brokers, if it is a known one.
func Explain(err error) error {
	if likely := LikelyCause(err); likely != "" {
		return fault.Errorf("%s: %w", fault.Messagef(likely), err)
	}
	return err
}

// LikelyCause returns the likely cause of a failure as a format for [fault.Messagef], or "" if none is known.
func LikelyCause(err error) string {
	var refusal *kgo.ErrFirstReadEOF
	var certificate *tls.CertificateVerificationError
	var notTLS tls.RecordHeaderError
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return "no broker is listening"
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return "the broker refused the credentials"
	case errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		return "the broker does not take this sasl.mechanism"
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return "this user may not read the topic, or not write to it"
	case errors.As(err, &certificate):
		return "the broker's certificate is not trusted (see ssl.ca.location in {kafka_config})"
	case strings.Contains(err.Error(), "tls endpoint"): // The client has no type for this error.
		return "the broker wants TLS (see security.protocol in {kafka_config})"
	case errors.As(err, &refusal), errors.As(err, &notTLS), errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return "the broker hung up, as one does that is stopping or that wants another security.protocol (see {kafka_config})"
	}
	return ""
}
