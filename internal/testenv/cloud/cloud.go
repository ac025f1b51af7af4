// Package cloud points Google's client libraries at servers on loopback, so that a test of gs:// or
// Dataflow sends nothing off the machine. Child processes inherit the settings.
package cloud

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"example.com/jobstages/internal/testenv"
)

// Storage is a fake-gcs-server.
type Storage struct {
	*fakestorage.Server
	// Expired makes the server for tokens refuse the key.
	Expired   atomic.Bool
	intercept atomic.Pointer[Interceptor]
}

// Interceptor stands between the client and the server, to watch requests or to spoil them.
type Interceptor func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Start starts Cloud Storage with the given empty buckets, a server for tokens with a key that names
// it, and a metadata server. The test fails if the metadata server gets a request.
func Start(t testing.TB, buckets ...string) *Storage {
	t.Helper()
	s := &Storage{}
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := s.intercept.Load(); intercept != nil {
			(*intercept)(w, r, s.HTTPHandler())
		} else {
			s.HTTPHandler().ServeHTTP(w, r)
		}
	}))
	host := front.Listener.Addr().String()
	var err error
	s.Server, err = fakestorage.NewServerWithOptions(fakestorage.Options{
		NoListener: true, Scheme: "http", PublicHost: host, ExternalURL: "http://" + host, Writer: io.Discard,
	})
	testenv.Must(t, err)
	for _, name := range buckets {
		s.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: name})
	}
	front.Start()
	t.Cleanup(front.Close)

	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if s.Expired.Load() {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, `{"access_token":"test","token_type":"Bearer","expires_in":3600}`)
	}))
	t.Cleanup(tokens.Close)
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the metadata server was asked for %s", r.URL)
		http.NotFound(w, r)
	}))
	t.Cleanup(metadata.Close)

	t.Setenv("STORAGE_EMULATOR_HOST", front.URL)
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", writeKey(t, tokens.URL))
	t.Setenv("GCE_METADATA_HOST", metadata.Listener.Addr().String())
	t.Setenv("GOOGLE_CLOUD_UNIVERSE_DOMAIN", "googleapis.com")
	t.Setenv("GOOGLE_AUTH_TRUST_BOUNDARY_ENABLED", "false") // It would have each token looked up at Google.
	return s
}

func writeKey(t testing.TB, tokenURL string) string {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testenv.Must(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	testenv.Must(t, err)
	account, err := json.Marshal(map[string]string{
		"type": "service_account", "project_id": "test", "client_email": "test@example.com", "token_uri": tokenURL,
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
	})
	testenv.Must(t, err)
	return testenv.WriteFile(t, t.TempDir(), "key.json", string(account))
}

// Intercept sends every later request through f.
func (s *Storage) Intercept(f Interceptor) {
	s.intercept.Store(&f)
}

// Put stores an object at a gs:// address.
func (s *Storage) Put(address, content string) {
	s.CreateObject(fakestorage.Object{ObjectAttrs: Attrs(address), Content: []byte(content)})
}

// Get returns the object at a gs:// address, which must exist.
func (s *Storage) Get(t testing.TB, address string) string {
	t.Helper()
	attrs := Attrs(address)
	object, err := s.GetObject(attrs.BucketName, attrs.Name)
	testenv.Must(t, err)
	return string(object.Content)
}

// Attrs splits a gs:// address.
func Attrs(address string) fakestorage.ObjectAttrs {
	bucket, name, _ := strings.Cut(strings.TrimPrefix(address, "gs://"), "/")
	return fakestorage.ObjectAttrs{BucketName: bucket, Name: name}
}
