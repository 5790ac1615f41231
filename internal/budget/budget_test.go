package budget

import (
	"math"
	"testing"
)

func TestSet(t *testing.T) {
	var l Limits
	if err := l.Set("steps=2e9, memory=1.5MiB,output=7,output=8"); err != nil || l != (Limits{Steps: 2e9, Memory: 3 << 19, Output: 8}) {
		t.Errorf("got %v, %v", l, err)
	}
	for _, list := range []string{"steps", "steps=", "step=1", "steps=0", "steps=-1", "steps=1.5", "steps=NaN", "steps=Inf", "steps=1e30", "memory=1MB", "steps=1,", " "} {
		if l.Set(list) == nil {
			t.Errorf("%q is accepted", list)
		}
	}
}

func TestMeter(t *testing.T) {
	m := New(Limits{Steps: 10})
	if !m.Take(Steps, 10) || !m.Take(Output, 1<<40) || !m.Take(Steps, -5) || m.Spent() != nil {
		t.Fatal("it fails within its budgets")
	}
	if m.Take(Steps, 1) || m.Take(Output, 0) || m.Spent() == nil {
		t.Error("it goes on beyond its budget")
	}
	if m.Refill(); !m.Take(Steps, 10) || m.Take(Steps, Times(math.MaxInt64, 4)) {
		t.Error("a refill does not give the same budget again")
	}
}
