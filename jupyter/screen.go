package jupyter

import (
	"context"

	"lanebook/internal/rich"
	"lanebook/jupyter/internal/notebook"
)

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
