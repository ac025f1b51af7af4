package traceio

import (
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/distinct"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/testenv"
)

func TestALargePartitionComesInPassesThatKeepRepeatsTogether(t *testing.T) {
	const tasks, repeats = 4000, 2
	s := newShelf(256)
	schema := distinct.NewSchema(nil, -1, nil)
	p := partitioner{schema: schema, buffers: make([][]byte, 256), take: func(_ int64, piece []byte) { s.put(0, piece) }}
	for i := range int64(tasks * repeats) {
		p.add(&rows.Block{
			Jobs: []datatypes.JobID{1}, Times: []datatypes.Micros{2}, Tasks: []int64{i % tasks}, Types: []datatypes.EventType{datatypes.Submit}, Passes: []bool{true},
		}, 0)
	}
	p.flush()
	seen := 0
	_, err := s.readPartition(nil, 0, s.data.Size()/3, func(records []byte) {
		counts := map[int64]int{}
		dropped := distinct.NewFold(schema).Run(records, func(b *rows.Block) {
			for _, task := range b.Tasks {
				counts[task]++
			}
		})
		if int(dropped) != len(counts)*(repeats-1) {
			t.Fatalf("a pass has %d repeats of %d events", dropped, len(counts))
		}
		if len(counts) > tasks/3 {
			t.Errorf("a pass has %d of the %d events", len(counts), tasks)
		}
		seen += len(counts)
	})
	testenv.Must(t, err)
	if seen != tasks {
		t.Errorf("the passes have %d events, not %d", seen, tasks)
	}
}
