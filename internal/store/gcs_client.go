package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/httptransport"
	"cloud.google.com/go/storage"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/gcpx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/gcsx"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
)

// Only tests change these.
var (
	// stallTimeout is how long Cloud Storage may stay silent, or keep failing. Its client would retry for ever.
	stallTimeout = 2 * time.Minute
	// signInToEmulator is false, as in Google's client, so that a user's token goes to Google alone.
	signInToEmulator = false
)

var errSilent = errors.New("there was no answer from Cloud Storage")

const howToSignIn = "run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS"

// connection is a client, which is cached since making one searches for credentials.
type connection struct {
	client   *storage.Client
	emulator string
	// credentialsErr says why there are no credentials, if there are none.
	credentialsErr error
}

var cached struct {
	sync.Mutex
	*connection
}

func connect(ctx context.Context) (*connection, error) {
	cached.Lock()
	defer cached.Unlock()
	c := &connection{emulator: os.Getenv("STORAGE_EMULATOR_HOST")}
	if cached.connection != nil && cached.emulator == c.emulator {
		return cached.connection, nil
	}
	ctx = context.WithoutCancel(ctx)
	options := []option.ClientOption{option.WithoutAuthentication()}
	if endpoint := gcsx.GetGcsEndpoint(); endpoint != "" {
		options = append(options, option.WithEndpoint(endpoint))
	}
	if c.emulator == "" || signInToEmulator {
		universe := gcpx.GetUniverseDomain(ctx)
		options = append(options, option.WithUniverseDomain(universe))
		var signed *http.Client
		signed, c.credentialsErr = httptransport.NewClient(&httptransport.Options{
			DetectOpts: &credentials.DetectOptions{Scopes: []string{storage.ScopeReadWrite}}, UniverseDomain: universe,
		})
		if c.credentialsErr == nil {
			options = append(options, option.WithHTTPClient(&http.Client{Transport: &fallbackTransport{signed: signed.Transport}}))
		}
	}
	client, err := storage.NewClient(ctx, options...)
	if err != nil {
		return nil, err
	}
	c.client = client
	cached.connection = c
	return c, nil
}

// fallbackTransport reads with the user's credentials or, where only that works, without them. Cloud Storage
// refuses expired credentials even for a public bucket.
type fallbackTransport struct {
	signed http.RoundTripper
	// public holds while reads succeed only without credentials, to spare each the failing try.
	public atomic.Bool
}

func (e *fallbackTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		return e.signed.RoundTrip(r)
	}
	if e.public.Load() {
		if answer := e.anonymously(r); answer != nil {
			return answer, nil
		}
		return e.signed.RoundTrip(r)
	}
	signed, err := e.signed.RoundTrip(r)
	if err == nil && !isDenial(signed.StatusCode) {
		return signed, nil
	}
	answer := e.anonymously(r)
	if answer == nil {
		return signed, err
	}
	if err == nil {
		_ = signed.Body.Close()
	}
	return answer, nil
}

// anonymously returns nil unless a request without credentials is allowed.
func (e *fallbackTransport) anonymously(r *http.Request) *http.Response {
	answer, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && isDenial(answer.StatusCode) {
		_ = answer.Body.Close()
		answer = nil
	}
	e.public.Store(answer != nil)
	return answer
}

func isDenial(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// request is one operation on an object or a prefix, through all its tries.
type request struct {
	*connection
	bucket *storage.BucketHandle
	name   string
	ctx    context.Context
	cancel context.CancelCauseFunc
	// watchdog ends ctx after stallTimeout. Reset it after progress.
	watchdog *time.Timer
	// retried is the last failure that led to another try.
	retried atomic.Pointer[error]
}

func begin(ctx context.Context, address string) (*request, error) {
	c, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	bucket, name, _ := strings.Cut(strings.TrimPrefix(address, "gs://"), "/")
	r := &request{connection: c, name: name}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.watchdog = time.AfterFunc(stallTimeout, func() { r.cancel(errSilent) })
	// By default the client repeats no upload or delete. Ours are of whole objects, and safe to repeat.
	r.bucket = c.client.Bucket(bucket).Retryer(storage.WithPolicy(storage.RetryAlways), storage.WithErrorFunc(func(err error) bool {
		again := storage.ShouldRetry(err)
		if again {
			r.retried.Store(&err)
		}
		return again
	}))
	return r, nil
}

// call runs an operation that leaves nothing open.
func call(ctx context.Context, address string, operation func(*request) error) error {
	r, err := begin(ctx, address)
	if err != nil {
		return err
	}
	defer r.end()
	return r.describe(operation(r))
}

func (r *request) object() *storage.ObjectHandle { return r.bucket.Object(r.name) }

// end abandons whatever is still under way, such as an upload that was not closed.
func (r *request) end() {
	r.watchdog.Stop()
	r.cancel(nil)
}

func (r *request) describe(err error) error {
	api, isAPI := errors.AsType[*googleapi.Error](err)
	refusal, isRefusal := errors.AsType[*auth.Error](err)
	switch last := r.retried.Load(); {
	case err == nil:
		return nil
	case errors.Is(context.Cause(r.ctx), errSilent) && last != nil:
		return fmt.Errorf("the request kept failing for %v (%s)", stallTimeout, oneLine(*last))
	case errors.Is(context.Cause(r.ctx), errSilent):
		return fmt.Errorf("%w for %v", errSilent, stallTimeout)
	case r.ctx.Err() != nil:
		return context.Cause(r.ctx)
	case errors.Is(err, storage.ErrObjectNotExist):
		return fs.ErrNotExist
	case errors.Is(err, storage.ErrBucketNotExist) || isAPI && api.Code == http.StatusNotFound:
		return errors.New("the bucket does not exist")
	case isRefusal:
		return fmt.Errorf("your credentials have expired or were refused (%s); %s", oneLine(refusal), howToSignIn)
	case isAPI && strings.Contains(strings.ToLower(api.Message+api.Body), "requester pays"):
		return errors.New("it is a requester-pays bucket, and no project is billed; " +
			"name one in GOOGLE_CLOUD_QUOTA_PROJECT, or copy the files with gcloud storage cp --billing-project")
	case isAPI && isDenial(api.Code) && r.credentialsErr != nil:
		return fmt.Errorf("access was denied (%s), and there are no credentials (%s); %s", oneLine(api), oneLine(r.credentialsErr), howToSignIn)
	case isAPI && isDenial(api.Code):
		return fmt.Errorf("access was denied (%s); check the bucket's permissions and your credentials", oneLine(api))
	}
	return err
}

// oneLine puts a library's error on one line.
func oneLine(err error) string {
	text := err.Error()
	if api, ok := errors.AsType[*googleapi.Error](err); ok {
		text = fmt.Sprintf("HTTP %d %s", api.Code, api.Message)
	}
	return strings.Join(strings.Fields(text), " ")
}
