package lower

// This file lowers operations on channels. A send and a receive are each a select with one case, so that every wait
// goes through the machine, which can interrupt it.

import (
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// bidirectional returns the type through which channels of type t are used.
func bidirectional(t *value.Type) reflect.Type { return reflect.ChanOf(reflect.BothDir, t.R.Elem()) }

func (l *lowering) makeChan(i *ssa.MakeChan) {
	dst, size, elem := l.reg(i), l.integer(l.reg(i.Size)), l.elemOf(i.Type())
	r := bidirectional(l.typeOf(dst))
	l.op(func(f *frame) {
		n := size(f)
		if !fits(n, elem) {
			machine.Throw(value.RuntimeError("makechan: size out of range"))
		}
		f.Machine().Reserve(uintptr(n) * elem.Size)
		value.At(r, f.Addr(dst)).Set(reflect.MakeChan(r, n))
	})
}

// A comm is one communication. Its data register holds what is sent, or takes what is received.
type comm struct {
	dir      reflect.SelectDir
	r        reflect.Type
	ch, data reg
}

func (l *lowering) comm(dir reflect.SelectDir, ch ssa.Value, data reg) comm {
	return comm{dir, bidirectional(l.Type(ch.Type())), l.reg(ch), data}
}

// communicate does one of comms, and returns its index and whether a value was received.
// Unless it blocks, it returns -1 if none is ready.
func communicate(f *frame, comms []comm, block bool) (chosen int, ok bool) {
	cases := make([]reflect.SelectCase, len(comms), len(comms)+2)
	for i, c := range comms {
		cases[i] = reflect.SelectCase{Dir: c.dir, Chan: value.At(c.r, f.Addr(c.ch))}
		if c.dir == reflect.SelectSend {
			cases[i].Send = value.At(c.r.Elem(), f.Addr(c.data))
		}
	}
	var received reflect.Value
	if block {
		chosen, received, ok = f.Wait(cases)
	} else {
		chosen, received, ok = machine.TrySelect(cases)
	}
	if chosen >= 0 && comms[chosen].dir == reflect.SelectRecv {
		c := comms[chosen]
		value.At(c.r.Elem(), f.Addr(c.data)).Set(received)
	}
	return chosen, ok
}

func (l *lowering) send(i *ssa.Send) {
	comms := []comm{l.comm(reflect.SelectSend, i.Chan, l.reg(i.X))}
	l.op(func(f *frame) { communicate(f, comms, true) })
}

func (l *lowering) receive(i *ssa.UnOp) {
	dst, commaOk := l.reg(i), i.CommaOk
	comms := []comm{l.comm(reflect.SelectRecv, i.X, dst)}
	l.op(func(f *frame) {
		_, ok := communicate(f, comms, true)
		if commaOk {
			*machine.At[bool](f, dst+1) = ok
		}
	})
}

// selectCases lowers a select. Its tuple holds the chosen index, whether a value came, and each receive's value.
func (l *lowering) selectCases(i *ssa.Select) {
	dst, block := l.reg(i), i.Blocking
	var comms []comm
	received := dst + 2
	for _, s := range i.States {
		if s.Dir == types.SendOnly {
			comms = append(comms, l.comm(reflect.SelectSend, s.Chan, l.reg(s.Send)))
		} else {
			comms = append(comms, l.comm(reflect.SelectRecv, s.Chan, received))
			received++
		}
	}
	l.op(func(f *frame) { *machine.At[int](f, dst), *machine.At[bool](f, dst+1) = communicate(f, comms, block) })
}
