package jupyter

// This file speaks version 2.1 of the widget protocol, with the models of ipywidgets 8:
// https://github.com/jupyter-widgets/ipywidgets/blob/main/packages/schema/messages.md

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"lanebook/internal/rich"
	"lanebook/jupyter/internal/server/wire"
)

const widgetTarget = "jupyter.widget"

// panels holds the live panels, oldest first. Its lock guards the state of their widgets.
type panels struct {
	sync.Mutex
	all []*panel
}

// A widget is a model in the front end, which has defaults for the rest of its state.
type widget struct {
	id      string
	state   state
	control int // the index of the control that it is, or -1
}

type state map[string]json.RawMessage

func encoded[T int | bool | string | []string](v T) json.RawMessage {
	data, _ := json.Marshal(v) // these types cannot fail
	return data
}

func model(module, name, view string) state {
	module = "@jupyter-widgets/" + module
	st := state{"_model_name": encoded(name + "Model"), "_view_name": encoded(view + "View")}
	for _, side := range []string{"_model", "_view"} {
		st[side+"_module"], st[side+"_module_version"] = encoded(module), encoded("2.0.0")
	}
	return st
}

func (p *panel) widgetID(part string) string { return p.id + "-" + part }

// widgets returns p's models, each after those that it refers to.
func (p *panel) widgets() (all []widget) {
	add := func(part string, st state, control int) (reference string) {
		all = append(all, widget{p.widgetID(part), st, control})
		return "IPY_MODEL_" + p.widgetID(part)
	}
	// By default a label is cut off after a dozen characters.
	layout, style := model("base", "Layout", "Layout"), model("controls", "DescriptionStyle", "Style")
	layout["width"], layout["max_width"] = encoded("36em"), encoded("95%")
	longest := 0
	for _, c := range p.controls {
		longest = max(longest, len(c.Label))
	}
	style["_view_module"], style["description_width"] = encoded("@jupyter-widgets/base"), encoded(fmt.Sprintf("%dch", min(longest+2, 40)))
	wide, labelled := encoded(add("layout", layout, -1)), encoded(add("style", style, -1))

	var children []string
	for i, c := range p.controls {
		st := controlState(c)
		st["layout"], st["style"] = wide, labelled
		children = append(children, add(strconv.Itoa(i), st, i))
	}
	if p.warning {
		note := model("controls", "Label", "Label")
		note["value"] = encoded("The output follows these controls only in the window that ran the cell. Run it again to see it here.")
		children = append(children, add("note", note, -1))
	}
	box := model("controls", "VBox", "VBox")
	box["children"] = encoded(children)
	add("box", box, -1)
	return all
}

func controlState(c rich.Control) (st state) {
	switch c.Kind {
	case rich.Slider:
		st = model("controls", "IntSlider", "IntSlider")
		st["min"], st["max"], st["step"], st["continuous_update"] = encoded(c.Min), encoded(c.Max), encoded(c.Step), encoded(true)
	case rich.Dropdown:
		st = model("controls", "Dropdown", "Dropdown")
		st["_options_labels"] = encoded(c.Options)
	default:
		st = model("controls", "Checkbox", "Checkbox")
	}
	key, value := setting(c)
	st[key], st["description"] = value, encoded(c.Label)
	return st
}

// setting returns the part of a control's state that the user changes.
func setting(c rich.Control) (key string, value json.RawMessage) {
	switch c.Kind {
	case rich.Dropdown:
		return "index", encoded(c.Value)
	case rich.Checkbox:
		return "value", encoded(c.Value != 0)
	}
	return "value", encoded(c.Value)
}

// parseSetting returns the value of c that is nearest to what a front end has sent.
// A number can be typed beside a slider, and then need not be one of its steps.
func parseSetting(c rich.Control, sent json.RawMessage) int {
	switch v, err := strconv.Atoi(string(sent)); {
	case c.Kind == rich.Checkbox && string(sent) == "true":
		return 1
	case c.Kind == rich.Checkbox && string(sent) == "false":
		return 0
	case err == nil && c.Kind == rich.Slider:
		return c.Min + (min(max(v, c.Min), c.Max)-c.Min+c.Step/2)/c.Step*c.Step
	case err == nil && c.Kind == rich.Dropdown && c.Allows(v):
		return v
	}
	return c.Value
}

type commMessage struct {
	ID     string `json:"comm_id"`
	Target string `json:"target_name,omitempty"`
	Data   struct {
		Method  string      `json:"method,omitempty"`
		State   state       `json:"state,omitempty"`
		Buffers [0]struct{} `json:"buffer_paths"`
	} `json:"data"`
}

func (s *server) sendState(parent *wire.Message, id, method string, st state) {
	m := commMessage{ID: id}
	m.Data.Method, m.Data.State = method, st
	publish(s, parent, "comm_msg", m)
}

func (s *server) openWidget(parent *wire.Message, w widget) {
	m := commMessage{ID: w.id, Target: widgetTarget}
	m.Data.State = w.state
	frames, _ := wire.EncodeWith(s.session, [][]byte{[]byte("comm_open")}, parent, "comm_open", `{"version":"2.1.0"}`, m)
	s.iopub.Publish(frames)
}

func (s *server) openWidgets(p *panel) {
	for _, w := range p.widgets() {
		s.openWidget(p.origin, w)
	}
}

func (s *server) closeWidgets(parent *wire.Message, p *panel) {
	for _, w := range slices.Backward(p.widgets()) {
		publish(s, parent, "comm_close", commMessage{ID: w.id})
	}
}

// commInfo lists the widgets, for a front end that has lost them.
func (s *server) commInfo(r request) error {
	type comm struct {
		Target string `json:"target_name"`
	}
	var asked comm
	if err := decode(r.Message, &asked); err != nil {
		return err
	}
	comms := map[string]comm{}
	s.panels.Lock()
	defer s.panels.Unlock()
	for _, p := range s.panels.all {
		for _, w := range p.widgets() {
			if asked.Target == "" || asked.Target == widgetTarget {
				comms[w.id] = comm{widgetTarget}
			}
		}
	}
	reply(s, r, struct {
		Status string          `json:"status"`
		Comms  map[string]comm `json:"comms"`
	}{"ok", comms})
	return nil
}

// commMessage handles a comm_msg or a comm_close. One for no widget of ours is ignored.
func (s *server) commMessage(r request) error {
	var m struct {
		ID   string          `json:"comm_id"`
		Data json.RawMessage `json:"data"`
	}
	if err := decode(r.Message, &m); err != nil {
		return err
	}
	var data struct {
		Method string `json:"method"`
		State  state  `json:"state"`
	}
	_ = json.Unmarshal(m.Data, &data) // what is not understood has no method
	if p := s.tell(r.Message, m.ID, data.Method, data.State); p != nil {
		s.rerun(r.Message, p)
	}
	return nil
}

// tell passes a message to a widget, and returns its panel if a control has a new value.
func (s *server) tell(r *wire.Message, id, method string, sent state) *panel {
	s.panels.Lock()
	defer s.panels.Unlock()
	for i, p := range s.panels.all {
		if !strings.HasPrefix(id, p.id) {
			continue
		}
		for _, w := range p.widgets() {
			switch {
			case w.id != id:
			case r.Type == "comm_close":
				s.closeWidgets(r, p)
				s.panels.all = slices.Delete(s.panels.all, i, i+1)
				return nil
			case method == "request_state":
				s.sendState(r, id, "update", w.state)
			case method == "update" && w.control >= 0 && s.set(r, p, w, sent):
				return p
			}
		}
	}
	return nil
}

// set takes a control's new state from a front end, and reports whether its value has changed.
func (s *server) set(r *wire.Message, p *panel, w widget, sent state) bool {
	c := &p.controls[w.control]
	key, _ := setting(*c)
	if sent[key] == nil {
		return false
	}
	old := c.Value
	c.Value = parseSetting(*c, sent[key])
	_, value := setting(*c)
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
	return c.Value != old
}
