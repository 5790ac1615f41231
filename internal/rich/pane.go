package rich

import (
	"crypto/rand"
	"sync"
)

// A Pane is an output that can be replaced. The zero Pane has yet to be shown.
type Pane struct {
	mu sync.Mutex
	id string
}

// Draw calls draw with the pane's id, one call at a time. Ids are never saved.
func (p *Pane) Draw(draw func(id string, first bool)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := p.id == ""
	if first {
		p.id = rand.Text()
	}
	draw(p.id, first)
}
