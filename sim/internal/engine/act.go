package engine

// This file has the instructions of a work-item that is alone in its group. Its rows are one array of values.

import (
	"math"
	"unsafe"

	"lanebook/internal/compiler/ir"
)

// An act is one such instruction. It makes dst from the slots x and y, unless its kind says otherwise.
type act struct {
	kind      actKind
	dst, x, y int32
	plus      int32  // the slot that is added to an integer result, which is mostly plan.zero
	n         uint64 // the bits of that sum that are kept
	op        op     // that it stands for
	exit      *exit
}

type actKind uint32

const (
	actOp     actKind = iota // calls op
	actLeave                 // hands exit, if there is one, to the scheduler
	actJump                  // takes exit, which costs n ticks, and goes dst acts on
	actUnless                // goes dst acts on if x is 0
	actCheckIndex
	actAdd
	actSub
	actMul
	actAnd
	actOr
	actXor
	actShl
	actShr
	actConvert
	actExtend // n is the sign bit
	actEq
	actNe
	actLt // n makes signed order unsigned
	actLe
	actLtUnless // actLt, which an actUnless follows
	actOffset   // n is the scale
	actAdd32
	actMul32
	actAdd64
	actMul64
)

// acts returns the acts for the op f of in.
func (p *plan) acts(in *ir.Instr, f op) []act {
	if len(in.Args) == 0 {
		return []act{{op: f}}
	}
	from, to := in.Args[0].Type, in.Type
	a := act{op: f, plus: int32(p.zero), dst: int32(p.slot[in.ID]), x: int32(p.slot[in.Args[0].ID]), y: int32(p.slot[in.Last().ID])}
	switch {
	case in.Op == ir.Offset:
		a.kind, a.n = actOffset, in.Imm
	case in.Op == ir.CheckIndex:
		a.kind = actCheckIndex
	case from == ir.F32:
		a.kind = map[ir.Op]actKind{ir.Add: actAdd32, ir.Mul: actMul32}[in.Op]
	case from == ir.F64:
		a.kind = map[ir.Op]actKind{ir.Add: actAdd64, ir.Mul: actMul64}[in.Op]
	case !from.Integer(), in.Op == ir.Shr && from.Signed():
	case in.Op.IsComparison():
		a.kind = map[ir.Op]actKind{ir.Eq: actEq, ir.Ne: actNe, ir.Lt: actLt, ir.Le: actLe}[in.Op]
		a.n = ir.FromBool(from.Signed()) << 63
	case to.Integer():
		a.kind = map[ir.Op]actKind{
			ir.Add: actAdd, ir.Sub: actSub, ir.Mul: actMul, ir.And: actAnd, ir.Or: actOr, ir.Xor: actXor,
			ir.Shl: actShl, ir.Shr: actShr, ir.Convert: actConvert,
		}[in.Op]
		a.n = to.Bits().Wrap(math.MaxUint64)
		if a.kind != actOp && to.Signed() && to.Size() < 8 {
			return []act{a, {kind: actExtend, dst: a.dst, x: a.dst, n: a.n>>1 + 1}}
		}
	}
	return []act{a}
}

// fuse returns a program with the acts of in at its end. An addition joins the act before it, if nothing else reads that one's value.
func (p *plan) fuse(program []act, in *ir.Instr, acts []act) []act {
	if n := len(program); n > 0 && acts[0].kind == actAdd {
		last, add := &program[n-1], acts[0]
		for i, other := range []int32{add.y, add.x} {
			if arg := in.Args[i]; actAdd <= last.kind && last.kind <= actShr && last.plus == int32(p.zero) && last.n == add.n &&
				p.uses[arg.ID] == 1 && arg == p.latest {
				last.dst, last.plus, acts = add.dst, other, acts[1:]
				break
			}
		}
	}
	p.latest = in
	return append(program, acts...)
}

// on returns the act that lies n after a in its program.
func (a *act) on(n int32) *act {
	return (*act)(unsafe.Add(unsafe.Pointer(a), int(n)*int(unsafe.Sizeof(*a))))
}

// perform carries out acts from a on, until one needs more than the values, or a jump would overspend the ticks.
// It returns that act, the last exit that it took, and the ticks that are left.
// It calls nothing and checks no bounds, which halves its time.
func perform(a *act, values *uint64, last *exit, ticks int64) (*act, *exit, int64) {
	value := func(slot int32) *uint64 { return (*uint64)(unsafe.Add(unsafe.Pointer(values), 8*int(slot))) }
	for {
		x, y, dst := *value(a.x), *value(a.y), a.dst
		switch a.kind {
		case actLtUnless:
			x = ir.FromBool(x^a.n < y^a.n)
			*value(dst), a = x, a.on(1)
			dst = a.dst
			fallthrough
		case actUnless:
			if x == 0 {
				a = a.on(dst)
				continue
			}
			if a = a.on(1); a.kind != actJump {
				continue
			}
			dst = a.dst
			fallthrough
		case actJump:
			if a.exit.taken == 0 || ticks < int64(a.n) {
				return a, last, ticks
			}
			a.exit.taken++
			a, last, ticks = a.on(dst), a.exit, ticks-int64(a.n)
			continue
		case actCheckIndex:
			if x >= y {
				return a, last, ticks
			}
			a = a.on(1)
			continue
		case actAdd:
			x = (x + y + *value(a.plus)) & a.n
		case actSub:
			x = (x - y + *value(a.plus)) & a.n
		case actMul:
			x = (x*y + *value(a.plus)) & a.n
		case actAnd:
			x = (x&y + *value(a.plus)) & a.n
		case actOr:
			x = (x | y + *value(a.plus)) & a.n
		case actXor:
			x = (x ^ y + *value(a.plus)) & a.n
		case actShl:
			x = (x<<y + *value(a.plus)) & a.n
		case actShr:
			x = (x>>y + *value(a.plus)) & a.n
		case actConvert:
			x &= a.n
		case actExtend:
			x = x ^ a.n - a.n
		case actEq:
			x = ir.FromBool(x == y)
		case actNe:
			x = ir.FromBool(x != y)
		case actLt:
			x = ir.FromBool(x^a.n < y^a.n)
		case actLe:
			x = ir.FromBool(x^a.n <= y^a.n)
		case actOffset:
			x += y * a.n
		case actAdd32:
			x = fromF32(f32(x) + f32(y))
		case actMul32:
			x = fromF32(f32(x) * f32(y))
		case actAdd64:
			x = math.Float64bits(math.Float64frombits(x) + math.Float64frombits(y))
		case actMul64:
			x = math.Float64bits(math.Float64frombits(x) * math.Float64frombits(y))
		default:
			return a, last, ticks
		}
		*value(dst), a = x, a.on(1)
	}
}
