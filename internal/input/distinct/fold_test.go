package distinct_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/distinct"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

// server is a made-up PBS. It writes its log, and knows what became of each job.
type server struct {
	*rand.Rand
	now  int64
	log  []string
	jobs []string
}

func (s *server) write(what, id, pairs string) {
	s.now += s.Int64N(3)
	stamp := time.Unix(s.now, 0).In(time.FixedZone("", -5*3600)).Format("01/02/2006 15:04:05")
	s.log = append(s.log, fmt.Sprintf("%s;%s;%s;%s\n", stamp, what, id, strings.ReplaceAll(pairs, "NOW", fmt.Sprint(s.now))))
}

// submit queues a job or an array, and takes each job some way through its life.
func (s *server) submit(number int) {
	s.now += 100
	created, id, members := s.now, fmt.Sprintf("%d.srv", number), []string{fmt.Sprintf("%d.srv", number)}
	whose, indices, queue := fmt.Sprintf("user=u%d ctime=%d", s.IntN(3), created), "", ""
	if s.IntN(3) == 0 {
		id, indices, members = fmt.Sprintf("%d[].srv", number), " array_indices=0-3", nil
		for i := range 4 {
			members = append(members, fmt.Sprintf("%d[%d].srv", number, i))
		}
	}
	for range 1 + s.IntN(3) {
		queue = fmt.Sprint("q", s.IntN(9))
		s.write("Q", id, whose+" qtime=NOW Resource_List.ncpus=4 queue="+queue+indices)
	}
	for _, member := range members {
		s.jobs = append(s.jobs, member+"|"+queue+"|4|"+s.live(member, whose, created))
	}
}

// live returns the job's wait, run and ending.
func (s *server) live(id, whose string, created int64) string {
	var start int64
	for range s.IntN(3) {
		if start != 0 {
			s.write("R", id, fmt.Sprintf("%s start=%d end=NOW Exit_status=-11", whose, start))
			s.now++
		}
		s.write("S", id, whose+" start=NOW")
		start = s.now
		s.now++
	}
	wait, ending := fmt.Sprint(start-created), []string{"", "kill", "finish", "fail"}[s.IntN(4)]
	if ending == "kill" {
		s.write("D", id, "requestor=root@srv")
	}
	switch {
	case start == 0 && ending == "kill":
		return "||kill"
	case start == 0:
		return "||"
	case ending == "":
		return wait + "||"
	}
	s.write("E", id, fmt.Sprintf("%s start=%d end=NOW Exit_status=%d", whose, start, map[string]int{"kill": 271, "fail": 1}[ending]))
	return fmt.Sprintf("%s|%d|%s", wait, s.now-start, ending)
}

func TestRecordsBecomeTheJobsThatTheServerRan(t *testing.T) {
	schema := distinct.NewSchema([]columns.Column{{NameOf: spec.Task}, {Name: "queue"}, {Name: "cores"}, {Name: "wait_s"}, {Name: "run_s"}, {Name: "ending"}}, -1, nil)
	for seed := range uint64(30) {
		s := &server{Rand: rand.New(rand.NewPCG(seed, 1)), now: 1717405200}
		for i := range 40 {
			s.submit(i % 25) // IDs come again.
		}
		// The files overlap, and are read in any order.
		cut, dir := s.IntN(len(s.log)/2), t.TempDir()
		var files []store.File
		for i, lines := range [][]string{s.log[:cut+10], s.log[cut:]} {
			files = append(files, store.File{Path: testenv.WriteFile(t, dir, fmt.Sprint(i), strings.Join(lines, "")), Rank: int64(i)})
		}
		s.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
		options := inputtest.Request{Columns: schema.Columns}.Options(t)
		options.Folds = true
		partitions := map[uint64][]byte{}
		_, err := input.Read(t.Context(), files, options, func(b *rows.Block) {
			for row := range b.Len() {
				partitions[distinct.Partition(b, row)] = schema.Append(partitions[distinct.Partition(b, row)], b, row)
			}
		})
		testenv.Must(t, err)
		var got []string
		fold := distinct.NewFold(schema)
		for _, records := range partitions {
			for pass := range int64(3) {
				fold.Run(distinct.AppendPass(nil, records, pass, 3), func(b *rows.Block) {
					for _, row := range inputtest.Rows(b) {
						got = append(got, strings.Join(row.Values, "|"))
					}
				})
			}
		}
		if diff := cmp.Diff(slices.Sorted(slices.Values(s.jobs)), slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("seed %d (-want +got):\n%s", seed, diff)
		}
	}
}
