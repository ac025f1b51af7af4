package input

import (
	"fmt"
	"strings"
	"testing"
)

func TestPackedRejectsHaveALimit(t *testing.T) {
	var budget rejectBudget
	half := PackedRejects{Count: 1, Data: make([]byte, maxPackedBytes/2+1)}
	if first, second := budget.spend(half), budget.spend(half); first != nil || !strings.Contains(fmt.Sprint(second), "64 MiB") {
		t.Errorf("got %v, and then %v", first, second)
	}
}
