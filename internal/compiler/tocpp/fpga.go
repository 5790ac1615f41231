package tocpp

// This file prints loop attributes, the attributes of on-chip memory, and pipes, as Intel's oneAPI FPGA Handbook
// spells them. The other dialects keep only the unrolling.

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"strings"

	"lanebook/internal/compiler/intrinsic"
	"lanebook/internal/compiler/ir"
)

// loopAttributes returns the lines that stand before a loop, and the rest of its body.
func (p *printer) loopAttributes(body *ast.BlockStmt) (text string, rest []ast.Stmt) {
	var pragma string
	for rest = body.List; len(rest) > 0; rest = rest[1:] {
		var call *ast.CallExpr
		if s, ok := rest[0].(*ast.ExprStmt); ok {
			call, _ = s.X.(*ast.CallExpr)
		}
		if call == nil {
			break
		}
		row, _ := intrinsic.Lookup(p.simName(call))
		if row.Kind != intrinsic.Attribute {
			break
		}
		attr, n, arrays := ir.Attr(row.Imm), "", call.Args
		if len(arrays) > 0 && attr != ir.IVDep {
			value := int64(p.static(call, 0))
			if value < 0 || value == 0 && (attr == ir.Unroll || attr == ir.SafeLen || attr == ir.InitiationInterval || attr == ir.LoopCoalesce) {
				continue // the model ignores it too
			}
			n, arrays = fmt.Sprint(value), arrays[1:]
		}
		if attr == ir.Unroll || attr == ir.UnrollFully {
			pragma = joinSome(" ", "#pragma unroll", n) + "\n"
		} else if p.dialect == FPGA {
			text += p.loopAttribute(attr, n, arrays)
		}
	}
	return pragma + text, rest
}

func (p *printer) loopAttribute(attr ir.Attr, n string, arrays []ast.Expr) (text string) {
	name, ok := map[ir.Attr]string{
		ir.IVDep: "ivdep", ir.SafeLen: "ivdep", ir.NoFusion: "nofusion", ir.DisablePipelining: "disable_loop_pipelining",
	}[attr]
	if !ok {
		name = snakeCase(attr.String())
	}
	line := func(args string) string { return "[[intel::" + name + when(args != "", "("+args+")") + "]]\n" }
	if attr == ir.MaxInterleaving && n != "0" && n != "1" {
		return "[[intel::max_interleaving(0)]]  // " + n + " in Go, but oneAPI takes only 1, or 0 for no limit\n"
	}
	for _, array := range arrays {
		text += line(joinSome(", ", p.promised(array), n))
	}
	if len(arrays) == 0 {
		return line(n)
	}
	return text
}

var variableOrField = regexp.MustCompile(`^\w+(\.\w+)*$`)

// promised returns the array or the pointer that an ivdep is about. That must be a variable or a field.
func (p *printer) promised(e ast.Expr) string {
	var x expr
	address, _ := ast.Unparen(e).(*ast.UnaryExpr)
	switch {
	case isSlice(p.typeOf(e)):
		x = p.view(e, 0).data
	case address != nil && isA[*types.Array](p.typeOf(address.X)):
		x = p.place(address.X, used|indexed)
		if id, ok := address.X.(*ast.Ident); !ok || p.has(p.lookup(id).subject, whole) || p.lookup(id).host != nil || isVector(p.typeOf(id)) {
			x = x.member(".data")
		}
	default:
		x = p.expr(e)
	}
	if !variableOrField.MatchString(x.text) {
		x = p.temporary("promised", x)
	}
	return x.text
}

// steering returns the attributes of on-chip memory, with a space after them.
func (p *printer) steering(v *ir.Var) string {
	s := v.Steering
	number := func(name string, n int) string { return when(n > 0, fmt.Sprintf("intel::%s(%d)", name, n)) }
	all := joinSome(", ", when(s.MLAB, `intel::fpga_memory("MLAB")`), number("numbanks", s.Banks),
		number("max_replicates", s.MaxReplicates), number("private_copies", s.PrivateCopies),
		[...]string{"", "intel::singlepump", "intel::doublepump"}[s.Pumps])
	return when(all != "" && p.dialect == FPGA, "[["+all+"]] ")
}

// onChip notes the attributes that a call of sim.OnChip gives a variable.
func (p *printer) onChip(e *ast.CallExpr) {
	o, _ := p.fact(e, 0)
	if o.Var == nil || o.Var.Space != ir.Private || p.dialect != FPGA {
		return
	}
	var id *ast.Ident
	if address, ok := ast.Unparen(e.Args[0]).(*ast.UnaryExpr); ok {
		root := address.X
		for index, ok := root.(*ast.IndexExpr); ok; index, ok = root.(*ast.IndexExpr) {
			root = index.X
		}
		id, _ = root.(*ast.Ident)
	}
	if id == nil {
		p.refuse("sim.OnChip for this pointer", "give it &a, in the function that declares a")
	}
	if s := p.lookup(id).subject; p.notes[s] == "" && p.steering(o.Var) != "" {
		p.notes[s], p.learnt = p.steering(o.Var), true
	}
}

// steeredLocal declares local memory with attributes, which only a struct's field can carry.
func (p *printer) steeredLocal(name, field string, key localKey) func() expr {
	if !p.fn.kernel {
		p.refuse("local memory with options outside the kernel's own body", "call sim.Local in the kernel, and pass the pointer on")
	}
	typ := p.global(name+"_memory", fmt.Sprint(key), func(typ string) {
		p.types = append(p.types, "struct "+typ+" "+braces([]string{field})+";")
	})
	name = p.localName(name)
	p.emit(fmt.Sprintf("auto &%s = sycl::ext::oneapi::group_local_memory_for_overwrite<%s>(%s)->value;", name, typ, p.group(false).text))
	return func() expr { return atom(name) }
}

// pipe returns a read or a write of a pipe.
func (p *printer) pipe(row intrinsic.Func, e *ast.CallExpr) expr {
	if p.dialect != FPGA {
		p.refuse("pipes", "use the SYCL form, which has Intel's")
	}
	o, reached := p.fact(e, 0)
	if reached && o.Arg == nil {
		p.refuse("a pipe that is chosen at run time", "name each pipe by a captured variable, or by a constant index")
	}
	pipe := types.Unalias(elem(p.typeOf(ast.Unparen(e.Fun).(*ast.SelectorExpr).X))).(*types.Named)
	t := pipe.TypeArgs().At(0)
	name, key, depth := "unused_pipe", p.typ(t), 0
	if reached {
		name, key, depth = o.Arg.Name, fmt.Sprint(o.Arg.Host), p.kernel.PipeDepth(o.Arg.Host)
	}
	if p.globals["|"+key] == "" { // each kernel may know it by another name
		p.globals["|"+key] = p.global(name, key, func(name string) {
			id := p.global(name+"_id", key, func(string) {})
			p.types = append(p.types, fmt.Sprintf("using %s = sycl::ext::intel::pipe<class %s, %s, %d>;", name, id, p.typ(t), depth))
		})
	}
	name = p.outer(p.globals["|"+key])
	var args []expr
	if row.Op == ir.PipeWrite {
		args = append(args, p.converted(e.Args[0], t, everything))
	}
	p.fx.writes = true
	verb := strings.TrimPrefix(row.Op.String(), "pipe.")
	if row.Imm == 1 {
		return p.invoke(name+"::"+verb, args...)
	}
	return p.invoke("go::try_"+verb+"<"+name+">", args...)
}
