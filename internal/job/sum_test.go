package job

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/spec"
)

func TestAWholeSumOutgrowsItsDigits(t *testing.T) {
	for _, digits := range []int64{math.MaxInt64, -math.MaxInt64} {
		value := cell.Decimal{Digits: digits}
		sum := NewSum(spec.Mean, value)
		sum.Add(NewSum(spec.Mean, value))
		sum.Add(NewSum(spec.Mean, value))
		if mean, whole := sum.Int(); !whole || mean != digits {
			t.Errorf("the mean of three times %d is %d (%t)", digits, mean, whole)
		}
	}
}

func TestASumIsExactInAnyOrder(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		fn, n := spec.Funcs[seed%4], 1+random.IntN(20)
		var parts [3]Sum
		var want *big.Rat
		for range n {
			value := cell.NewDecimal((random.Int64()-random.Int64())>>random.IntN(64), int32(random.IntN(1+int(seed%50))-int(seed%25)))
			parts[random.IntN(len(parts))].Add(NewSum(fn, value))
			switch v := value.Rat(); {
			case want == nil, fn == spec.Min && v.Cmp(want) < 0, fn == spec.Max && v.Cmp(want) > 0:
				want = v
			case fn == spec.Sum || fn == spec.Mean:
				want.Add(want, v)
			}
		}
		if fn == spec.Mean {
			want.Quo(want, big.NewRat(int64(n), 1))
		}
		var got Sum
		for _, part := range parts {
			var b wire.Buffer
			encodeSum(&b, SpanSum{Sum: part})
			got.Add(decodeSum(&b).Sum)
		}
		wantFloat, _ := want.Float64()
		whole, isWhole := got.Int()
		if got.Float() != wantFloat || got.Count != int64(n) || isWhole != (want.IsInt() && want.Num().IsInt64()) || (isWhole && whole != want.Num().Int64()) {
			t.Fatalf("seed %d: the %s of %d values is %v or %d (%t), not %v", seed, fn, got.Count, got.Float(), whole, isWhole, want)
		}
	}
}
