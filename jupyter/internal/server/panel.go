package server

// This file keeps the live panels, and handles what a front end sends to their widgets. When a control has a new
// value, the panel's function runs again, as a cell would. widget.go describes the widgets themselves.

import (
	"encoding/json"
	"slices"
	"strings"

	"lanebook/internal/repl"
	"lanebook/internal/rich"
	"lanebook/jupyter/internal/frontend"
	"lanebook/jupyter/internal/notebook"
	"lanebook/jupyter/internal/server/wire"
)

// maxPanels bounds the live panels. Each keeps the user's function, and all that it reaches.
const maxPanels = 64

// A panel is a [frontend.Panel] whose controls are widgets.
type panel struct {
	*frontend.Panel
	origin  *wire.Message // the execute_request
	warning bool          // the note on another window is shown
}

// openPanel shows the controls of a panel in the cell, and under them the output of first.
func (c *liveCell) openPanel(shown *frontend.Panel, first repl.Run) {
	p := &panel{Panel: shown, origin: c.request.Message}
	caption := rich.Caption(p.Controls) // once the widgets are open, a front end may change the values
	c.server.addPanel(p)
	fallback := rich.Bundle{Text: "(controls, which need ipywidgets and a running kernel)"}
	c.Show(notebook.Output{Type: notebook.Display, Bundle: fallback, Widget: p.widgetID("box")})
	p.Fill(c.Batcher, caption, c.Emit, first)
}

// addPanel opens p's widgets, and closes those of an earlier run of its cell, and the oldest if there are too many.
func (s *server) addPanel(p *panel) {
	s.panelsMu.Lock()
	defer s.panelsMu.Unlock()
	kept := 0
	for _, old := range slices.Backward(slices.Clone(s.panels)) {
		rerun := old.origin != p.origin && old.origin.CellID != "" && old.origin.CellID == p.origin.CellID
		if rerun || kept == maxPanels-1 {
			s.closePanel(p.origin, old)
		} else {
			kept++
		}
	}
	s.panels = append(s.panels, p)
	for _, w := range p.widgets() {
		s.openWidget(p.origin, w)
	}
}

// closePanel closes p's widgets, and forgets it. s.panelsMu is held.
func (s *server) closePanel(parent *wire.Message, p *panel) {
	for _, w := range slices.Backward(p.widgets()) {
		publish(s, parent, "comm_close", commMessage{ID: w.id})
	}
	i := slices.Index(s.panels, p)
	s.panels = slices.Delete(s.panels, i, i+1)
}

// A comm is the content of a comm_info_request, and what the reply says of each widget.
type comm struct {
	Target string `json:"target_name"`
}

type commInfoReply struct {
	Status string          `json:"status"`
	Comms  map[string]comm `json:"comms"`
}

// commInfo lists the widgets, for a front end that has lost them.
func (s *server) commInfo(asked comm) commInfoReply {
	comms := map[string]comm{}
	s.panelsMu.Lock()
	defer s.panelsMu.Unlock()
	for _, p := range s.panels {
		for _, w := range p.widgets() {
			if asked.Target == "" || asked.Target == widgetTarget {
				comms[w.id] = comm{widgetTarget}
			}
		}
	}
	return commInfoReply{"ok", comms}
}

// refuseComm handles a comm_open. The protocol's answer to a target that is not known is to close it.
func (s *server) refuseComm(r request) error {
	var c struct {
		ID   string   `json:"comm_id"`
		Data struct{} `json:"data"`
	}
	err := decode(r, &c)
	if err == nil {
		publish(s, r.Message, "comm_close", c)
	}
	return err
}

// commMessage handles a comm_msg or a comm_close. One for no widget of ours is ignored.
func (s *server) commMessage(r request) error {
	var m struct {
		ID   string          `json:"comm_id"`
		Data json.RawMessage `json:"data"`
	}
	if err := decode(r, &m); err != nil {
		return err
	}
	var data commData
	_ = json.Unmarshal(m.Data, &data) // what is not understood has no method
	changed := s.deliver(r.Message, m.ID, data)
	if changed != nil {
		s.rerun(r.Message, changed)
	}
	return nil
}

// deliver passes a message to the widget with the given id, and returns its panel if a control has a new value.
func (s *server) deliver(r *wire.Message, id string, data commData) *panel {
	s.panelsMu.Lock()
	defer s.panelsMu.Unlock()
	for _, p := range s.panels {
		if !strings.HasPrefix(id, p.ID) {
			continue
		}
		for _, w := range p.widgets() {
			switch {
			case w.id != id:
			case r.Type == "comm_close":
				s.closePanel(r, p)
				return nil
			case data.Method == "request_state":
				s.sendState(r, id, "update", w.state)
			case data.Method == "update" && w.control != nil:
				old := w.control.Value
				s.setControl(r, p, w, data.State)
				if w.control.Value != old {
					return p
				}
			}
		}
	}
	return nil
}

// setControl takes a control's new state from a front end, and corrects a value that the control does not allow.
func (s *server) setControl(r *wire.Message, p *panel, w widget, sent state) {
	key, _ := setting(w.control)
	if sent[key] == nil {
		return
	}
	w.control.Value = parseSetting(w.control, string(sent[key]))
	_, value := setting(w.control)
	s.sendState(r, w.id, "echo_update", state{key: value})
	if string(value) != string(sent[key]) {
		s.sendState(r, w.id, "update", state{key: value})
	}

	// A front end updates only the displays that it saw arrive, which a reloaded page did not.
	if r.Client != p.origin.Client && !p.warning {
		p.warning = true
		all := p.widgets()
		note, box := all[len(all)-2], all[len(all)-1]
		s.openWidget(r, note)
		s.sendState(r, box.id, "update", state{"children": box.state["children"]})
	}
}

// rerun calls p's function for the request that changed a control.
func (s *server) rerun(r *wire.Message, p *panel) {
	ctx := s.startCell()
	defer s.endCell()
	var values []int
	for _, c := range p.Controls {
		values = append(values, c.Value)
	}
	emit := func(o notebook.Output) { publish(s, r, o.Type, o.Content()) }
	p.Fill(&s.output, rich.Caption(p.Controls), emit, func(out repl.Frontend) *repl.Failure {
		return frontend.Protect(func() *repl.Failure { return p.Again(ctx, values, out) })
	})
}
