package jupyter

import (
	"slices"
	"time"

	"lanebook/jupyter/internal/notebook"
)

// A throttle passes on only the latest of the updates that a display gets in quick succession.
// Jupyter Server drops messages that come too fast, and the last one must not be among those.
// The batcher's lock guards it.
type throttle struct {
	batcher *batcher
	publish func(notebook.Output)

	resting bool
	held    []notebook.Output
}

func (t *throttle) add(o notebook.Output) {
	t.held = append(slices.DeleteFunc(t.held, func(old notebook.Output) bool { return old.ID == o.ID }), o)
	if !t.resting {
		t.tick()
	}
}

func (t *throttle) tick() {
	if t.resting = len(t.held) > 0; t.resting {
		t.flush()
		time.AfterFunc(batchDelay, func() { t.batcher.locked(t.tick) })
	}
}

func (t *throttle) flush() {
	for _, o := range t.held {
		t.publish(o)
	}
	t.held = nil
}
