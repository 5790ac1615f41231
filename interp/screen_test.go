package interp_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"lanebook/internal/rich"
	"lanebook/interp"
	"lanebook/jupyter"
)

// A liveScreen is a front end with someone in front of it.
type liveScreen struct {
	screen
	inner    screen // takes the output behind the controls
	first    *jupyter.Failure
	again    func(context.Context, []int, jupyter.Frontend) *jupyter.Failure
	progress func(*rich.Progress)
}

func (*liveScreen) Pane(string, rich.Bundle, bool) {}
func (*liveScreen) Clear()                         {}
func (s *liveScreen) Progress(p *rich.Progress)    { s.progress(p) }

func (s *liveScreen) Interact(_ []rich.Control, first func(jupyter.Frontend) *jupyter.Failure, again func(context.Context, []int, jupyter.Frontend) *jupyter.Failure) bool {
	s.first, s.again = first(&s.inner), again
	return true
}

func TestAnErrorBehindControlsEndsOnlyTheirFunction(t *testing.T) {
	t.Parallel()
	nb, out := interp.New(), new(liveScreen)
	const code = `n := 0
func share() int { return 12 / n }
display.Interact(func() {
	for n == 2 {}
	fmt.Println(share())
}, display.Slider("n", &n, 0, 4, 1))
fmt.Println("after")`
	if f := nb.Execute(t.Context(), jupyter.Cell{Code: code, Count: 1}, out); f != nil {
		t.Fatal(f)
	}
	if out.first == nil || !strings.HasPrefix(out.first.Traceback[0], "cell[1]:2:") {
		t.Errorf("the first call ended with %v, want a panic in line 2", out.first)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if f := out.again(ctx, []int{2}, &out.inner); f == nil || f.Name != "interrupted" {
		t.Errorf("an endless call ended with %v", f)
	}
	if f := out.again(t.Context(), []int{3}, &out.inner); f != nil {
		t.Error(f)
	}
	if f := nb.Execute(t.Context(), jupyter.Cell{Code: "func share() int { return -n }\nn", Count: 2}, out); f != nil {
		t.Fatal(f)
	}
	if f := out.again(t.Context(), []int{4}, &out.inner); f != nil {
		t.Error(f)
	}
	cells, _ := out.text()
	if inner, _ := out.inner.text(); cells != "after\n=> 3\n" || inner != "4\n-4\n" {
		t.Errorf("the cells showed %q, and the function %q", cells, inner)
	}
}

func TestALongLaunchReportsItsGroups(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var seen []*rich.Progress
	ended := make(chan struct{})
	out := &liveScreen{progress: func(p *rich.Progress) {
		if seen = append(seen, p); p == nil {
			close(ended)
		}
		cancel()
	}}
	const code = `q := sim.NewQueue(sim.H100())
x := sim.MallocShared[int](q, 1024)
q.NDRange(sim.Range{1024}, sim.Range{32}, func(it sim.NDItem) {
	i := it.GlobalID(0)
	n := i
	for j := 0; i >= 3*32 && j < 1<<60; j++ {
		n = n*n + j
	}
	x[i] = n
}, sim.Name("slow")).Wait()`
	if f := interp.New().Execute(ctx, jupyter.Cell{Code: code}, out); f == nil || f.Name != "interrupted" {
		t.Fatalf("the cell ended with %v", f)
	}
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Fatal("the bar was not removed")
	}
	if p := seen[0]; p == nil || p.What != `the kernel "slow"` || p.Done != 3 || p.Total != 32 || p.Seconds < 1 {
		t.Errorf("the first report is %+v", p)
	}
}
