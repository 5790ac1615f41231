package ir

import (
	"fmt"
	"strings"
)

// String returns the function as text, with leaves written where they are used.
func (f *Func) String() string {
	var w strings.Builder
	for _, v := range f.Vars {
		fmt.Fprintf(&w, "%s %s: %d bytes\n", v.Space, v.Name, v.Size)
	}
	names := make(map[*Instr]string)
	n := 0
	for in := range f.Instrs {
		switch {
		case in.Op == Const:
			names[in] = Format(in.Type, in.Imm)
		case in.Op == Arg:
			names[in] = f.Params[in.Imm].Name
		case in.Op == Addr:
			names[in] = "&" + in.Var.Name
		case in.Type != Void:
			names[in] = fmt.Sprintf("v%d", n)
			n++
		}
	}
	for _, b := range f.Blocks {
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
	if in.Op.has(hasImm) || in.Op == Load && in.Imm > 1 {
		parts = append(parts, fmt.Sprintf("#%d", in.Imm))
	}
	if in.Op.has(hasText) {
		parts = append(parts, in.Text)
	}
	if in.Routine != nil {
		parts = append(parts, in.Routine.Name)
	}
	if in.Op.has(hasOrder) {
		parts = append(parts, in.Order.String())
	}
	if in.Op.has(hasScope) {
		parts = append(parts, in.Scope.String())
	}
	switch {
	case in.Op == Attribute:
		parts = append(parts, Attr(in.Imm).String())
	case in.Var != nil:
		parts = append(parts, in.Var.Name)
	case in.Op.IsTerminator():
		for _, s := range in.Block.Succs {
			parts = append(parts, fmt.Sprintf("b%d", s.Index))
		}
	}
	return strings.TrimSpace(head + " " + strings.Join(parts, ", "))
}

// Format returns a value of type t as Go prints it.
func Format(t Type, x uint64) string {
	if t == Ptr && x == 0 {
		return "nil"
	}
	return fmt.Sprint(t.GoValue(x))
}
