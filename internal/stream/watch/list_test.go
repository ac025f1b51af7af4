package watch

import (
	"testing"
	"time"
)

func TestAFoldersFilesAreChosenAsInBatch(t *testing.T) {
	b := newLog(t, "in", false)
	b.put("in/_www.csv", submits(1))
	b.put("in/_SUCCESS", "")
	b.put("in/_temporary/a.csv", submits(7))
	b.put("in/.a.csv", submits(8))
	b.put("in/a.csv.tmp", submits(2))
	b.want("1@0")

	b.rename("in/a.csv.tmp", "in/a.csv")
	b.want("2@1")
	b.put("in/a.csv.bak", submits(3))
	b.want("3@2")
	b.put("in/instance_events-000000000000.json.gz", zipped(submits(4)))
	b.put("in/instance_events-000000000001.json.gz", zipped(submits(5)))
	b.put("in/instance_events-000000000000.parquet.gz", "is not opened")
	b.want("4@3", "5@3")
	if b.warnings != nil {
		t.Errorf("warnings %q", b.warnings)
	}
}

func TestTheRowsOfACopyAreNotLate(t *testing.T) {
	b := newLog(t, "in", false)
	rows := submits(10, 60, 110, 160, 210, 260)
	for _, file := range [][2]string{{"a.csv", rows}, {"a (1).csv", rows}, {"a.csv.gz", zipped(rows)}} {
		b.put("in/"+file[0], file[1])
		b.poll(0)
		b.poll(time.Second)
	}
	if late := b.checkpoint.State.Progress.Late; late != 0 || b.warnings != nil {
		t.Errorf("%d rows are late, with the warnings %q", late, b.warnings)
	}
}
