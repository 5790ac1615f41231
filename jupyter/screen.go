package jupyter

import (
	"context"

	"lanebook/internal/rich"
	"lanebook/jupyter/internal/notebook"
)

// A Screen is a [Frontend] that can change what it has shown. Those of [Kernel] and [Notebook] are.
type Screen interface {
	Frontend

	// Pane shows b: as a new output if first is set, and otherwise in place of the one with that id, in any cell.
	Pane(id string, b rich.Bundle, first bool)

	// Clear removes the cell's outputs.
	Clear()

	// Progress shows a progress bar that is never saved, or with nil removes it.
	Progress(*rich.Progress)

	// Interact shows controls, and under them the output of first. Whenever the user changes one,
	// it replaces that with the output of again, which it calls between cells with the value of each.
	// If nobody could change them, it does nothing and returns false.
	Interact(controls []rich.Control, first func(Frontend) *Failure, again func(context.Context, []int, Frontend) *Failure) bool
}

var _ Screen = (*frontend)(nil)

func (f *frontend) Pane(id string, b rich.Bundle, first bool) {
	f.wait()
	f.show(paneOutput(id, b, first))
}

func paneOutput(id string, b rich.Bundle, first bool) notebook.Output {
	if first {
		return notebook.Output{Type: notebook.Display, Bundle: b, ID: id}
	}
	return notebook.Output{Type: notebook.Update, Bundle: b, ID: id}
}

func (f *frontend) Clear() {
	f.wait()
	f.show(notebook.Output{Type: notebook.Clear})
}

func (f *frontend) Progress(p *rich.Progress) {
	if f.progress != nil {
		f.locked(func() { f.progress(p) })
	}
}

func (f *frontend) Interact(controls []rich.Control, first func(Frontend) *Failure, again func(context.Context, []int, Frontend) *Failure) bool {
	if f.interact != nil {
		f.interact(newPanel(controls, again), first)
	}
	return f.interact != nil
}

// locked calls do under the lock, once the text that is waiting has been sent.
func (b *batcher) locked(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.send()
	do()
}
