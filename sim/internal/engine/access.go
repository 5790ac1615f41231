package engine

// This file loads and stores.

import (
	"unsafe"

	"lanebook/internal/diag"
	"lanebook/internal/ir"
)

// vet fails the lanes whose pointers in cannot follow, and describes the access of the rest.
func (g *Group) vet(in *ir.Instr, pointers []uint64, lanes Mask) *Access {
	t, n := in.Accessed()
	width, objects := int64(n*t.Size()), g.Machine.Objects

	// Mostly all lanes are well within one object that they share.
	first := pointers[lanes[0].Lo]
	var differ, last uint64
	for _, r := range lanes {
		for _, p := range pointers[r.Lo:r.Hi] {
			differ |= p ^ first
			last = max(last, p)
		}
	}
	o := objects[Pointer(first).Object()]
	if differ>>offsetBits != 0 || o.Space == ir.Private || !g.allows(in, o, Pointer(last), 0, width) {
		for lane := range lanes.All {
			p := Pointer(pointers[lane])
			own := objects[p.Object()]
			if !g.allows(in, own, p, lane, width) {
				g.Fail(lane, in, func() *diag.Diagnostic { return g.badPointer(in, lane, p) })
			}
			if own != o {
				o = nil
			}
		}
	}
	g.access = Access{Instr: in, Lanes: g.survivors(lanes), Pointers: pointers, Object: o, Effects: g.effects}
	return &g.access
}

func (g *Group) allows(in *ir.Instr, o *Object, p Pointer, lane int, width int64) bool {
	offset := p.Offset()
	if o.Space == ir.Private {
		offset -= int64(lane) * stride(o.Var)
	}
	return offset >= 0 && offset+width <= o.Size && (o.Space != ir.Constant || !in.Op.Writes())
}

func (g *Group) observe(a *Access) {
	for _, o := range g.Machine.observers {
		if len(a.Lanes) > 0 {
			o.Access(g, a)
		}
	}
}

func (p *plan) load(in *ir.Instr) op {
	from, size := p.slot[in.Args[0].ID], int64(in.Type.Size())
	dsts := make([]int, in.Imm)
	dsts[0] = p.slot[in.ID]
	for _, part := range p.parts[in] {
		dsts[part.Imm] = p.slot[part.ID]
	}
	gather := [...]func([]uint64, []uint64, unsafe.Pointer){
		ir.Bool: gather[uint8], ir.I8: gather[int8], ir.I16: gather[int16], ir.I32: gather[int32], ir.I64: gather[int64],
		ir.U8: gather[uint8], ir.U16: gather[uint16], ir.U32: gather[uint32], ir.U64: gather[uint64],
		ir.F32: gather[uint32], ir.F64: gather[uint64], ir.Ptr: nil,
	}[in.Type]
	return func(g *Group, lanes Mask) {
		a := g.vet(in, g.rows[from], lanes)
		for i, dst := range dsts {
			d, skip := g.rows[dst], int64(i)*size
			if a.Object == nil || gather == nil {
				for lane := range a.Lanes.All {
					d[lane] = g.read(Pointer(a.Pointers[lane])+Pointer(skip), in.Type)
				}
				continue
			}
			for _, r := range a.Lanes {
				gather(d[r.Lo:r.Hi], a.Pointers[r.Lo:r.Hi], unsafe.Add(g.base(a.Object), skip))
			}
		}
		g.observe(a)
	}
}

func gather[T integer](d, pointers []uint64, base unsafe.Pointer) {
	for i, p := range pointers {
		d[i] = uint64(*(*T)(unsafe.Add(base, Pointer(p).Offset())))
	}
}

func (p *plan) store(in *ir.Instr) op {
	t, _ := in.Accessed()
	to, srcs, size := p.slot[in.Args[0].ID], p.slots(in.Args[1:]), int64(t.Size())
	scatter := [...]func([]Effect, []uint64, []uint64, unsafe.Pointer, Effect) Effect{
		1: scatter[uint8], 2: scatter[uint16], 4: scatter[uint32], 8: scatter[uint64],
	}[size]
	return func(g *Group, lanes Mask) {
		a := g.vet(in, g.rows[to], lanes)
		for _, r := range a.Lanes {
			clear(a.Effects[r.Lo:r.Hi])
		}
		for i, src := range srcs {
			x, skip := g.rows[src], int64(i)*size
			if a.Object == nil || t == ir.Ptr {
				for lane := range a.Lanes.All {
					a.Effects[lane] |= g.write(in, lane, Pointer(a.Pointers[lane])+Pointer(skip), t, x[lane]) << i
				}
				continue
			}
			for _, r := range a.Lanes {
				base := unsafe.Add(g.base(a.Object), skip)
				g.Machine.progress += uint64(scatter(a.Effects[r.Lo:r.Hi], x[r.Lo:r.Hi], a.Pointers[r.Lo:r.Hi], base, 1<<i))
			}
		}
		a.Lanes = g.survivors(a.Lanes)
		g.observe(a)
	}
}

// scatter stores x, and adds bit to the effect of each lane that changes memory. It returns bit if any does.
func scatter[T integer](effects []Effect, x, pointers []uint64, base unsafe.Pointer, bit Effect) (changed Effect) {
	for i, p := range pointers {
		if at := (*T)(unsafe.Add(base, Pointer(p).Offset())); *at != T(x[i]) {
			*at = T(x[i])
			effects[i] |= bit
			changed = bit
		}
	}
	return changed
}

// read returns the value at a valid pointer. Global memory holds the host's pointers, and the rest ours.
func (g *Group) read(p Pointer, t ir.Type) uint64 {
	at := g.Host(p)
	if t == ir.Ptr && g.Machine.Objects[p.Object()].Space == ir.Global {
		return uint64(g.Machine.fromHost(*(*unsafe.Pointer)(at)))
	}
	return ir.Decode(t, unsafe.Slice((*byte)(at), t.Size()))
}

// write stores x at a valid pointer, and returns 1 if that changes memory.
func (g *Group) write(in *ir.Instr, lane int, p Pointer, t ir.Type, x uint64) Effect {
	changed := Effect(ir.FromBool(!same(t, g.read(p, t), x)))
	g.Machine.progress += uint64(changed)
	at := g.Host(p)
	switch {
	case t == ir.Ptr && g.Machine.Objects[p.Object()].Space == ir.Global:
		if host, ok := g.Machine.toHost(Pointer(x)); ok {
			*(*unsafe.Pointer)(at) = host
		} else {
			g.Fail(lane, in, func() *diag.Diagnostic { return g.leakedPointer(in, lane, p, Pointer(x)) })
		}
	case t.Size() == 1:
		*(*uint8)(at) = uint8(x)
	case t.Size() == 2:
		*(*uint16)(at) = uint16(x)
	case t.Size() == 4:
		*(*uint32)(at) = uint32(x)
	default:
		*(*uint64)(at) = x
	}
	return changed
}

// same reports whether two values would be the same bytes on the device.
func same(t ir.Type, x, y uint64) bool {
	if t == ir.Ptr {
		return Pointer(x).Address() == Pointer(y).Address()
	}
	return x == y
}

// atomic carries out an atomic operation for one lane after another.
func (p *plan) atomic(in *ir.Instr) op {
	t, _ := in.Accessed()
	args, dst := p.slots(in.Args), p.slot[in.ID]
	return func(g *Group, lanes Mask) {
		a := g.vet(in, g.rows[args[0]], lanes)
		d, operand := g.rows[dst], g.rows[args[len(args)-1]]
		for lane := range a.Lanes.All {
			at := Pointer(a.Pointers[lane])
			old, x := g.read(at, t), operand[lane]
			if in.Op == ir.AtomicUpdate {
				x = ir.Eval(in.Combine, t, t, old, x)
			}
			if in.Op == ir.AtomicLoad || in.Op == ir.AtomicCAS && !same(t, old, g.rows[args[1]][lane]) {
				a.Effects[lane] = Missed
			} else {
				a.Effects[lane] = g.write(in, lane, at, t, x)
			}
			d[lane] = old
		}
		a.Lanes = g.survivors(a.Lanes)
		g.observe(a)
	}
}
