package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/cloud"
)

func setFor[T any](t *testing.T, setting *T, value T) {
	old := *setting
	*setting = value
	t.Cleanup(func() { *setting = old })
}

func refuse(w http.ResponseWriter, status int, message string) {
	http.Error(w, fmt.Sprintf(`{"error":{"code":%d,"message":%q}}`, status, message), status)
}

// startGuarded starts a bucket that anyone may read and one that takes a token, as Cloud Storage does.
// A revoked token is refused by both.
func startGuarded(t *testing.T, credentials string) {
	setFor(t, &signInToEmulator, true)
	s := cloud.Start(t, "public", "private")
	s.Put("gs://public/t/a", "rows")
	s.Put("gs://private/t/a", "rows")
	s.Expired.Store(credentials == "expired")
	if credentials == "missing" {
		t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(t.TempDir(), "none.json"))
	}
	s.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		signed := r.Header.Get("Authorization") == "Bearer test"
		if signed && credentials != "revoked" || !signed && r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/public/") {
			server.ServeHTTP(w, r)
		} else {
			refuse(w, http.StatusUnauthorized, "who are you")
		}
	})
}

func listAndRead(t *testing.T, dir string) error {
	l, err := List(t.Context(), dir)
	if err != nil {
		return err
	}
	data, err := ReadFile(t.Context(), l.Files[0].Path)
	if err == nil && string(data) != "rows" {
		t.Errorf("%s holds %q", dir, data)
	}
	return err
}

func TestAPublicBucketNeedsNoCredentials(t *testing.T) {
	for credentials, otherwise := range map[string]string{
		"good":    "<nil>",
		"missing": "there are no credentials",
		"expired": "your credentials have expired or were refused",
		"revoked": "access was denied (HTTP 401 who are you)",
	} {
		t.Run(credentials, func(t *testing.T) {
			startGuarded(t, credentials)
			testenv.Must(t, listAndRead(t, "gs://public/t"))
			for _, err := range []error{listAndRead(t, "gs://private/t"), Write(t.Context(), Output{Path: "gs://public/new"})} {
				if !strings.Contains(fmt.Sprint(err), otherwise) {
					t.Errorf("got %v, want %s", err, otherwise)
				}
			}
		})
	}
}

func TestARequesterPaysBucketIsNamed(t *testing.T) {
	cloud.Start(t).Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		refuse(w, http.StatusBadRequest, "Bucket is a requester pays bucket but no user project provided.")
	})
	_, readErr := ReadFile(t.Context(), "gs://b/a")
	for _, err := range []error{readErr, listAndRead(t, "gs://b"), CheckWritable(t.Context(), "gs://b/a")} {
		if !strings.Contains(fmt.Sprint(err), "it is a requester-pays bucket") {
			t.Errorf("got %v", err)
		}
	}
}

func TestUploadsAndDeletesAreTriedAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		status int
		done   bool
	}{"busy": {status: http.StatusTooManyRequests}, "answer lost": {http.StatusServiceUnavailable, true}} {
		t.Run(name, func(t *testing.T) {
			s := cloud.Start(t, "b")
			var changes atomic.Int32
			s.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if r.Method == http.MethodGet || changes.Add(1)%2 == 0 {
					server.ServeHTTP(w, r)
					return
				}
				if tc.done {
					server.ServeHTTP(httptest.NewRecorder(), r)
				}
				refuse(w, tc.status, "later")
			})
			ctx := t.Context()
			testenv.Must(t, errors.Join(Create(ctx, "gs://b/a", []byte("first")), Write(ctx, Output{Path: "gs://b/a", Data: []byte("second")})))
			if err := Create(ctx, "gs://b/a", []byte("third")); !errors.Is(err, fs.ErrExist) || s.Get(t, "gs://b/a") != "second" {
				t.Errorf("a second Create: error %v, content %s", err, s.Get(t, "gs://b/a"))
			}
			testenv.Must(t, Remove(ctx, "gs://b/a"))
			if _, err := Stat(ctx, "gs://b/a"); !errors.Is(err, fs.ErrNotExist) || changes.Load() != 8 {
				t.Errorf("after %d changes: %v", changes.Load(), err)
			}
		})
	}
}

func TestRetriesEndWithTheLastFailure(t *testing.T) {
	setFor(t, &stallTimeout, time.Second)
	cloud.Start(t).Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		refuse(w, http.StatusServiceUnavailable, "down")
	})
	const want = "cannot write gs://b/a: the request kept failing for 1s (HTTP 503"
	if err := Write(t.Context(), Output{Path: "gs://b/a"}); !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestATableIsListedByItsPrefixAlone(t *testing.T) {
	s := cloud.Start(t, "b")
	s.Put("gs://b/events-0.json", "rows")
	s.Put("gs://b/usage-0.json", "terabytes")
	s.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Get("prefix") != "events" {
			t.Errorf("asked for %s", r.URL)
		}
		server.ServeHTTP(w, r)
	})
	l, err := FindTable(t.Context(), "gs://b", []string{"events"})
	testenv.Must(t, err)
	if f := l.Files[0]; len(l.Files) != 1 || f.Size != 4 || f.Modified.IsZero() || f.Version == "0" {
		t.Errorf("found %v", l.Files)
	}
}

func TestRangesNeverMixTwoVersionsOfAnObject(t *testing.T) {
	s := cloud.Start(t, "b")
	s.Put("gs://b/a", "0123456789")
	r, err := OpenRanges(t.Context(), "gs://b/a")
	testenv.Must(t, err)
	part := make([]byte, 4)
	if n, err := r.ReadAt(part, 7); string(part[:n]) != "789" || !errors.Is(err, io.EOF) {
		t.Errorf("read %q, %v", part[:n], err)
	}
	s.Put("gs://b/a", "abcdefghij")
	if _, err := r.ReadAt(part, 0); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("read %q, %v", part, err)
	}
}
