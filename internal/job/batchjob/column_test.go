package batchjob

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"example.com/jobstages/datatypes"
)

func TestHoursAreRightToSeventeenDigits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		job := Record{End: datatypes.Micros(r.Int64N(1 << (1 + r.IntN(58)))), Cores: r.Int64N(1 << (1 + r.IntN(62))), Status: Status{Phase: Ended}}
		want := new(big.Rat).Mul(big.NewRat(job.Cores, 3600e6), big.NewRat(int64(job.End), 1))
		miss := new(big.Rat).Sub(job.Number(CoreHours).Decimal().Rat(), want)
		if miss.Abs(miss).Mul(miss, big.NewRat(1e17, 1)).Cmp(want) > 0 {
			t.Fatalf("%d cores for %d µs are %v hours, not %s", job.Cores, job.End, job.Number(CoreHours), want.FloatString(30))
		}
	}
}

func TestCallOf(t *testing.T) {
	for id, want := range map[string]string{
		"12": "12", "12_3": "12", "12+0": "12", "12.3": "12", "12[3]": "12", "12[3].srv": "12[].srv", "12.srv": "12.srv", "job_1": "job_1", "12_a": "12_a",
	} {
		if got := string(CallOf([]byte(id))); got != want {
			t.Errorf("the call of %s is %s, not %s", id, got, want)
		}
	}
}
