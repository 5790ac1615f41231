package interp_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"lanebook/internal/rich"
	"lanebook/interp"
	"lanebook/jupyter"
)

// A gate is a front end whose standard output holds its writer, as a compiled call that cannot be stopped would.
type gate struct {
	*screen
	entered chan struct{}
	open    chan struct{}
	shown   chan string
}

func (g gate) Stdout() io.Writer     { return g }
func (g gate) Display(b rich.Bundle) { g.shown <- b.Text }

func (g gate) Write(b []byte) (int, error) {
	if strings.HasPrefix(string(b), "hold") {
		close(g.entered)
		<-g.open
	}
	return g.screen.Stdout().Write(b)
}

// TestLaterCellsWait interrupts a compiled call that writes to a slice afterwards, on the cell's goroutine and on another.
func TestLaterCellsWait(t *testing.T) {
	t.Parallel()
	const call = `io.ReadFull(io.MultiReader(io.TeeReader(strings.NewReader("hold"), os.Stdout), strings.NewReader("late")), data)`
	for _, code := range []string{call, "go " + call + "\nselect {}"} {
		nb, out := interp.New(), gate{new(screen), make(chan struct{}), make(chan struct{}), make(chan string)}
		mustRun(t, nb, "data := make([]byte, 8)")
		ctx, interrupt := context.WithCancel(t.Context())
		go func() {
			<-out.entered
			interrupt()
		}()
		if f := nb.Execute(ctx, jupyter.Cell{Code: code, Count: 2}, out); f == nil || f.Name != "interrupted" {
			t.Fatalf("got %v, want an interrupt", f)
		}
		ended := make(chan *jupyter.Failure)
		go func() { ended <- nb.Execute(t.Context(), jupyter.Cell{Code: `copy(data, "the next");`, Count: 3}, out) }()
		select {
		case text := <-out.shown:
			if !strings.HasPrefix(text, "Waiting for a compiled function") {
				t.Errorf("the next cell says %q", text)
			}
		case <-ended:
			t.Fatal("the next cell did not wait")
		}
		close(out.open)
		if f := <-ended; f != nil {
			t.Fatal(f)
		}
		mustRun(t, nb, `sim.Expect(string(data) == "the next", "data is %q", data)`)
	}
}

func TestInterruptedCellLeavesNothing(t *testing.T) {
	t.Parallel()
	nb := interp.New()
	interrupted := func(code string) {
		t.Helper()
		if f := execute(t, nb, 2, code, new(screen)); f == nil || f.Name != "interrupted" {
			t.Fatalf("got %v, want an interrupt", f)
		}
	}
	mustRun(t, nb, "q := sim.NewQueue(sim.H100())\na, n := sim.MallocShared[int](q, 4), 0\nctx, cancel := context.WithCancel(context.Background())")

	interrupted(`q.ParallelFor(sim.Range{4}, func(it sim.Item) { a[it.ID(0)] = 1 }); println("interrupt"); select {}`)
	mustRun(t, nb, `sim.Expect(a[3] == 1, "the command is not settled")`)

	interrupted(`r, w := io.Pipe(); io.ReadAll(io.MultiReader(io.TeeReader(strings.NewReader("interrupt\n"), os.Stdout), r))`)
	mustRun(t, nb, `_, err := w.Write(nil); sim.Expect(err != nil, "the pipe is open")`)

	interrupted(`context.AfterFunc(ctx, func() { n++ }); println("interrupt"); select {}`)
	mustRun(t, nb, "done := make(chan bool)\ncontext.AfterFunc(ctx, func() { close(done) })\ncancel()\n<-done\nfor range 1000 { runtime.Gosched() }")
	mustRun(t, nb, `sim.Expect(n == 0, "a callback of the interrupted cell ran")`)
}
