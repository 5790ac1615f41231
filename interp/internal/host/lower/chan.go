package lower

import (
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// bothWays returns the type through which channels of type t are used.
func bothWays(t *value.Type) reflect.Type { return reflect.ChanOf(reflect.BothDir, t.R.Elem()) }

func (l *lowering) makeChan(i *ssa.MakeChan) {
	dst, size, elem := l.reg(i), l.integer(l.reg(i.Size)), l.elemOf(i.Type())
	r := bothWays(l.typeOf(dst))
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
	return comm{dir, bothWays(l.Type(ch.Type())), l.reg(ch), data}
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
	} else if chosen, received, ok = reflect.Select(append(cases, reflect.SelectCase{Dir: reflect.SelectDefault})); chosen == len(comms) {
		return -1, false
	}
	if c := comms[chosen]; c.dir == reflect.SelectRecv {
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
		if _, ok := communicate(f, comms, true); commaOk {
			*machine.At[bool](f, dst+1) = ok
		}
	})
}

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
