package jupyter

import (
	"crypto/rand"
	"fmt"
	"html"
	"time"

	"lanebook/internal/rich"
	"lanebook/jupyter/internal/notebook"
	"lanebook/jupyter/internal/server/wire"
)

const (
	maxReplay = 4 << 20 // of a cell's output, to put back after a progress bar

	barPeriod = 200 * time.Millisecond // between two pictures of a bar
	barQuiet  = time.Second            // from the removal of a bar to the next
)

// A liveCell publishes the outputs of one execute_request, and a progress bar under them.
// The batcher's lock guards it.
//
// The protocol cannot remove one output. So to be rid of the bar it clears the cell, and sends the rest again.
// A client that is no notebook may ignore the clearing and have the rest twice, so there the bar is only emptied.
type liveCell struct {
	publish  func(notebook.Output)
	notebook bool // the client has named the cell
	watched  bool // the client takes input

	shown record
	lost  bool // the cell shows something that is not in shown
	ended bool

	updates throttle

	bar     string // the id of the bar's output, if the cell has one
	showing bool
	next    time.Time // before which the bar is not drawn
}

// newFrontend returns the front end for an execute_request.
func (s *server) newFrontend(r *wire.Message, c executeRequest) (*frontend, *liveCell) {
	live := &liveCell{notebook: r.CellID != "", watched: c.AllowStdin, publish: func(o notebook.Output) {
		if !c.Silent {
			publish(s, r, o.Type, o.Content())
		}
	}}
	out := &frontend{batcher: &s.output, count: s.count, pace: s.pace, emit: live.emit, progress: live.progress}
	live.updates = throttle{batcher: &s.output, publish: live.publish}
	// A client that neither takes input nor names the cell, such as nbconvert, has nobody to drag a slider.
	if !c.Silent && (live.watched || live.notebook) {
		out.interact = func(p *panel, first func(Frontend) *Failure) { s.openPanel(r, out, p, first) }
	}
	return out, live
}

func (c *liveCell) emit(o notebook.Output) {
	c.hide()
	switch {
	case o.Type == notebook.Clear:
		c.shown, c.lost, c.bar = record{}, false, ""
	case o.Type == notebook.Update && !c.shown.has(o.ID):
	case c.lost || c.ended || !c.notebook || !c.shown.fits(o, maxReplay):
		c.forget()
	default:
		c.shown.add(o)
	}
	if o.Type == notebook.Update && !c.ended {
		c.updates.add(o)
	} else {
		c.publish(o)
	}
}

// forget gives up on sending the cell's outputs again.
func (c *liveCell) forget() {
	c.hide()
	c.shown, c.lost = record{}, true
}

func (c *liveCell) end() {
	c.forget()
	c.updates.flush()
	c.ended = true
}

func (c *liveCell) progress(p *rich.Progress) {
	switch now := time.Now(); {
	case p == nil:
		c.hide()
	case c.ended, now.Before(c.next), c.lost && !c.watched:
	default:
		first := c.bar == ""
		if first {
			c.bar = rand.Text()
		}
		c.publish(paneOutput(c.bar, progressBar(p), first))
		c.showing, c.next = true, now.Add(barPeriod)
	}
}

func (c *liveCell) hide() {
	if !c.showing {
		return
	}
	c.showing, c.next = false, time.Now().Add(barQuiet)
	if c.lost {
		c.publish(paneOutput(c.bar, rich.Bundle{}, false))
		return
	}
	c.bar = ""
	c.publish(notebook.Output{Type: notebook.Clear})
	for _, o := range c.shown.all() {
		c.publish(o)
	}
}

func progressBar(p *rich.Progress) rich.Bundle {
	text, share := fmt.Sprintf("%s has run for %d s", p.What, p.Seconds), ""
	if p.Total > 1 {
		text += fmt.Sprintf(": %d of %d work-groups", p.Done, p.Total)
		share = fmt.Sprintf(` value="%d" max="%d"`, p.Done, p.Total)
	}
	const layout = `<div class="%s"><progress%s style="width:20em;vertical-align:middle"></progress> %s</div>`
	return rich.Bundle{Text: text, HTML: fmt.Sprintf(layout, rich.Verbatim, share, html.EscapeString(text))}
}
