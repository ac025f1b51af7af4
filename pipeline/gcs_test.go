package pipeline

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/cloud"
)

func startBucket(t *testing.T) (*cloud.Storage, Config) {
	s := cloud.Start(t, "b")
	s.Put("gs://b/trace/job_events.csv", rulesFile(t, "job_events.csv"))
	s.Put("gs://b/result.txt", "earlier")
	return s, Config{Trace: "gs://b/trace", Output: "gs://b/result.txt"}
}

func TestABucketListedInPages(t *testing.T) {
	s, c := startBucket(t)
	for n, row := range strings.SplitAfter(rulesFile(t, "task_events.csv"), "\n") {
		s.Put(fmt.Sprintf("gs://b/trace/task_events/100%% #%02d.csv", n), row)
	}
	for _, clutter := range []string{"task_events/", "task_events/_SUCCESS", "task_events/.hidden/x.csv", "SHA256SUM", "task_usage/x.csv"} {
		s.Put("gs://b/trace/"+clutter, "not a trace")
	}
	var laterPages atomic.Int32
	s.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if query := r.URL.Query(); query.Has("prefix") {
			if query.Get("pageToken") != "" {
				laterPages.Add(1)
			}
			query.Set("maxResults", "10")
			r.URL.RawQuery = query.Encode()
		}
		server.ServeHTTP(w, r)
	})
	outputOf(t, Run, c)
	sameLines(t, "folder", rulesFile(t, "expected.txt"), s.Get(t, c.Output))
	got, _ := outputOf(t, Run, Config{TaskInputs: []string{"gs://b/trace/task_events/*#??.csv"}, JobInputs: []string{"gs://b/trace/job_events.csv"}})
	sameLines(t, "glob", rulesFile(t, "expected.txt"), got)
	hidden, err := s.ListObjectsWithOptionsPaginated("b", fakestorage.ListOptions{Prefix: "."})
	testenv.Must(t, err)
	if left := hidden.Objects; laterPages.Load() == 0 || len(left) > 0 {
		t.Errorf("%d later pages were asked for, and these objects were left: %v", laterPages.Load(), left)
	}
}

func TestAnObjectInflatedOnTheWay(t *testing.T) {
	s, c := startBucket(t)
	attrs := cloud.Attrs("gs://b/trace/task_events.csv.gz")
	attrs.ContentEncoding = "gzip"
	s.CreateObject(fakestorage.Object{ObjectAttrs: attrs, Content: []byte(testenv.ReadFile(t, testenv.Testdata(t, "forms/two-members.csv.gz")))})
	_, summary := outputOf(t, Run, c)
	sameLines(t, "result and format", rulesFile(t, "expected.txt")+"[2011 CSV]", s.Get(t, c.Output)+fmt.Sprint(summary.Formats))
}

func TestAConnectionDroppedInMidFile(t *testing.T) {
	for _, resumable := range []bool{true, false} {
		s, c := startBucket(t)
		tasks := rulesFile(t, "task_events.csv")
		s.Put("gs://b/trace/task_events.csv", tasks)
		var downloads atomic.Int32
		s.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			isDownload := strings.HasSuffix(r.URL.Path, "task_events.csv") && r.URL.Query().Get("alt") != "json"
			switch {
			case isDownload && downloads.Add(1) == 1:
				whole := httptest.NewRecorder()
				server.ServeHTTP(whole, r)
				for name, values := range whole.Header() {
					w.Header()[name] = values
				}
				// It breaks at a row's end, where what came would pass for a whole file.
				_, _ = w.Write([]byte(tasks[:strings.Index(tasks, "1540000000")]))
				w.(http.Flusher).Flush()
				panic(http.ErrAbortHandler)
			case isDownload && !resumable:
				http.NotFound(w, r)
			default:
				server.ServeHTTP(w, r)
			}
		})
		_, err := Run(t.Context(), c)
		got := s.Get(t, c.Output)
		if resumable && (err != nil || got != rulesFile(t, "expected.txt") || downloads.Load() != 2) {
			t.Errorf("after %d downloads: error %v, result %s", downloads.Load(), err, got)
		}
		if !resumable && (!strings.HasPrefix(fmt.Sprint(err), "gs://b/trace/task_events.csv could not be read") || got != "earlier") {
			t.Errorf("error %v, result %s", err, got)
		}
	}
}

func TestARefusalOfAccess(t *testing.T) {
	for method, want := range map[string]string{
		http.MethodGet:  "cannot read gs://b/trace: access was denied (HTTP 403 no)",
		http.MethodPost: "cannot write gs://b/result.txt: access was denied (HTTP 403 no)",
	} {
		s, c := startBucket(t)
		s.Put("gs://b/trace/task_events.csv", rulesFile(t, "task_events.csv"))
		s.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method == method {
				http.Error(w, `{"error":{"code":403,"message":"no"}}`, http.StatusForbidden)
			} else {
				server.ServeHTTP(w, r)
			}
		})
		if _, err := Run(t.Context(), c); !strings.HasPrefix(fmt.Sprint(err), want) || s.Get(t, c.Output) != "earlier" {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// Each of the 2019 buckets holds every table as JSON and as Parquet, cut into shards in different ways.
func TestOneFormOfThe2019BucketIsRead(t *testing.T) {
	const bucket = "gs://clusterdata_2019_a"
	s := cloud.Start(t, "clusterdata_2019_a")
	s.Put(bucket+"/instance_events-000000000000.parquet.gz", testenv.ReadFile(t, "../internal/input/format/parquet/testdata/2019-nested.parquet.gz"))
	for _, table := range []string{"instance_events", "collection_events"} {
		s.Put(bucket+"/"+table+"-000000000000.json.gz", testenv.ReadFile(t, testenv.Testdata(t, "rules-2019/"+table+".json")))
		s.Put(bucket+"/"+table+".schema.json", "[]")
	}
	s.Put(bucket+"/instance_usage-000000000000.json.gz", "another table")
	var ranges atomic.Int32
	s.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method != http.MethodGet || strings.Contains(r.URL.Path, "instance_events-000000000000.json") {
			t.Errorf("%s %s is not needed", r.Method, r.URL)
		}
		if r.Header.Get("Range") != "" {
			ranges.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	got, summary := outputOf(t, Run, Config{Trace: bucket})
	sameLines(t, "result", rulesFile(t, "expected.txt"), got)
	// The footer takes two requests, and each of the four columns one: the main job needs no task.
	if said := fmt.Sprint(summary.Messages); !strings.Contains(said, "parquet.gz but not") || ranges.Load() != 6 {
		t.Errorf("%d ranges were read, with the warnings %s", ranges.Load(), said)
	}
}
