package ir

import (
	"fmt"
	"strings"
)

// String returns the kernel as text, with leaves written where they are used.
func (k *Kernel) String() string {
	var w strings.Builder
	for _, v := range k.Vars {
		fmt.Fprintf(&w, "%s %s: %d bytes\n", v.Space, v.Name, v.Size)
	}
	names := make(map[*Instr]string)
	n := 0
	for in := range k.Instrs {
		switch {
		case in.Op == Const:
			names[in] = Format(in.Type, in.Imm)
		case in.Op == Arg:
			names[in] = k.Params[in.Imm].Name
		case in.Op == Addr:
			names[in] = "&" + in.Var.Name
		case in.Type != Void:
			names[in] = fmt.Sprintf("v%d", n)
			n++
		}
	}
	for _, b := range k.Blocks {
		fmt.Fprintf(&w, "b%d:", b.Index)
		if b.Loop != nil && b.Loop.Header() == b {
			fmt.Fprintf(&w, " loop at line %d", b.Loop.Pos.Line)
		}
		w.WriteByte('\n')
		for _, in := range b.Instrs {
			if !in.Op.IsLeaf() {
				fmt.Fprintf(&w, "\t%s\n", in.format(names))
			}
		}
	}
	return w.String()
}

func (in *Instr) format(names map[*Instr]string) string {
	head := in.Op.String()
	if in.Type != Void {
		head = fmt.Sprintf("%s = %s %s", names[in], head, in.Type)
	}
	var parts []string
	for i, arg := range in.Args {
		if in.Op == Phi && i < len(in.Block.Preds) {
			parts = append(parts, fmt.Sprintf("b%d: %s", in.Block.Preds[i].Index, names[arg]))
		} else {
			parts = append(parts, names[arg])
		}
	}
	if in.Combine != Invalid {
		parts = append(parts, in.Combine.String())
	}
	switch op := in.Op; {
	case op == Offset, op == Extract, op == CheckAligned, op == PipeRead, op == PipeWrite, op == Load && in.Imm > 1:
		parts = append(parts, fmt.Sprintf("#%d", in.Imm))
	case op == Math, op == Print:
		parts = append(parts, in.Text)
	case op == Attribute:
		parts = append(parts, Attr(in.Imm).String())
	case op.IsAtomic(), op == Fence:
		parts = append(parts, in.Order.String(), in.Scope.String())
	case op.IsCollective(), op == Member, op == Members:
		parts = append(parts, in.Scope.String())
	case in.Var != nil:
		parts = append(parts, in.Var.Name)
	case op.IsTerminator():
		for _, s := range in.Block.Succs {
			parts = append(parts, fmt.Sprintf("b%d", s.Index))
		}
	}
	return strings.TrimSpace(head + " " + strings.Join(parts, ", "))
}

// Format returns a value of type t as Go prints it.
func Format(t Type, x uint64) string {
	switch {
	case t == Bool:
		return fmt.Sprint(x != 0)
	case t == F32:
		return fmt.Sprint(float32(ToFloat(t, x)))
	case t == F64:
		return fmt.Sprint(ToFloat(t, x))
	case t == Ptr && x == 0:
		return "nil"
	case t.Signed():
		return fmt.Sprint(int64(x))
	}
	return fmt.Sprint(x)
}
