package tocpp

// This file prints types. A value has the same layout as in Go, as long as Int has 64 bits.
//
// A work-item, a group and a pipe are erased: they are no arguments and no variables, since the facts say at each
// use which one is meant. Where one must have a type, as a field does, that is go::none.

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"lanebook/internal/compiler/fromgo"
	"lanebook/internal/compiler/ir"
)

func sizeof(t types.Type) int64 { return types.SizesFor("gc", "amd64").Sizeof(t) }

func offsets(s *types.Struct) []int64 {
	return types.SizesFor("gc", "amd64").Offsetsof(slices.Collect(s.Fields()))
}

func is(t types.Type, info types.BasicInfo) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&info != 0
}

// isA reports whether the underlying type of t is a T.
func isA[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

// isSlice counts a string as one.
func isSlice(t types.Type) bool { return isA[*types.Slice](t) || is(t, types.IsString) }

// isInt reports whether t has the width of Int.
func isInt(t types.Type) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && (b.Kind() == types.Int || b.Kind() == types.Uint || b.Kind() == types.UntypedInt)
}

func isVector(t types.Type) bool { return strings.HasPrefix(fromgo.SimName(t), "Vec") }

// elem returns what a pointer, a slice, an array or a string holds.
func elem(t types.Type) types.Type {
	if u, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return u.Elem()
	}
	return types.Typ[types.Byte]
}

// scalar returns the IR's type for a boolean or a real number, or else Void.
func scalar(t types.Type) ir.Type {
	if b, ok := types.Default(t).Underlying().(*types.Basic); ok {
		return ir.GoType(types.Typ[b.Kind()].Name())
	}
	return ir.Void
}

// bits returns the width that a number has in C++.
func (p *printer) bits(t types.Type) int {
	if isInt(t) && p.wide == "" {
		return 32
	}
	return 8 * scalar(t).Size()
}

// erased reports whether a kernel can do nothing with a t that the facts do not tell.
func erased(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Map, *types.Chan, *types.Interface:
		return true
	case *types.Pointer:
		return slices.Contains([]string{"Pipe", "Buffer", "Queue", "Event", "Handler"}, fromgo.SimName(u.Elem())) || fromgo.SimName(u.Elem()) != "" && erased(u.Elem())
	case *types.Basic:
		return u.Kind() == types.UnsafePointer
	}
	return slices.Contains([]string{"Item", "NDItem", "Group", "MemOption"}, fromgo.SimName(t))
}

// concrete returns t with the current function's type arguments in place of its type parameters.
func (p *printer) concrete(t types.Type) types.Type {
	if p.fn == nil || len(p.fn.typeArgs) == 0 {
		return t
	}
	vars := func(list []*types.Var) []*types.Var {
		for i, v := range list {
			list[i] = types.NewField(v.Pos(), v.Pkg(), v.Name(), p.concrete(v.Type()), v.Embedded())
		}
		return list
	}
	tuple := func(t *types.Tuple) *types.Tuple { return types.NewTuple(vars(slices.Collect(t.Variables()))...) }
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if t.Index() < len(p.fn.typeArgs) {
			return p.fn.typeArgs[t.Index()]
		}
	case *types.Pointer:
		return types.NewPointer(p.concrete(t.Elem()))
	case *types.Slice:
		return types.NewSlice(p.concrete(t.Elem()))
	case *types.Array:
		return types.NewArray(p.concrete(t.Elem()), t.Len())
	case *types.Struct:
		return types.NewStruct(vars(slices.Collect(t.Fields())), nil)
	case *types.Tuple:
		return tuple(t)
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, tuple(t.Params()), tuple(t.Results()), t.Variadic())
	case *types.Named:
		if obj := t.Obj(); obj.Pkg() != nil && obj.Parent() != obj.Pkg().Scope() && p.fn.within(obj.Pos()) {
			return p.localType(t)
		}
		if args := p.concreteList(t.TypeArgs()); len(args) > 0 {
			instance, _ := types.Instantiate(nil, t.Origin(), args, false) // without validation it cannot fail
			return instance
		}
	}
	return t
}

// localType returns the current instance's copy of a type that a generic function declares.
func (p *printer) localType(t *types.Named) types.Type {
	local := p.fn.localTypes
	if obj := t.Obj(); local[t] == nil {
		own := types.NewNamed(types.NewTypeName(obj.Pos(), obj.Pkg(), obj.Name(), nil), nil, nil)
		local[t], local[own] = own, own
		own.SetUnderlying(p.concrete(t.Underlying()).Underlying())
	}
	return local[t]
}

func (p *printer) concreteList(list *types.TypeList) (all []types.Type) {
	for t := range list.Types() {
		all = append(all, p.concrete(t))
	}
	return all
}

// typ returns the C++ for a concrete type.
func (p *printer) typ(t types.Type) string {
	if erased(t) {
		return "go::none"
	}
	if own := p.supportType(t); own != "" {
		return own
	}
	named, _ := types.Unalias(t).(*types.Named)
	switch u := types.Default(t).Underlying().(type) {
	case *types.Basic:
		name := basic(u)
		if named == nil || fromgo.SimName(t) != "" || is(t, types.IsString) {
			return name
		}
		return p.global(instanceName(named), name, func(alias string) {
			p.constants = append(p.constants, p.doc(named.Obj().Pos())+"using "+alias+" = "+name+";")
		})
	case *types.Pointer:
		return pointerTo(p.pointee(u.Elem()))
	case *types.Slice:
		return "go::slice<" + p.pointee(u.Elem()) + ">"
	case *types.Array:
		if isVector(t) && !p.flagged("unaligned") {
			return fmt.Sprintf("go::vec<%s, %d>", p.typ(u.Elem()), u.Len())
		}
		return fmt.Sprintf("go::array<%s, %d>", p.typ(u.Elem()), u.Len())
	case *types.Struct:
		return p.define(p.structOf(t))
	case *types.Signature:
		return p.sumOf(u).name
	case *types.Tuple:
		return p.results(u)
	}
	panic("no C++ for the type " + t.String())
}

func basic(t *types.Basic) string {
	names := map[types.BasicKind]string{
		types.Bool: "bool", types.Int: "Int", types.Uint: "Uint", types.Uintptr: "uint64_t",
		types.Float32: "float", types.Float64: "double", types.String: "go::span<const uint8_t>",
		types.Complex64: "go::complex<float>", types.Complex128: "go::complex<double>",
	}
	if name, ok := names[t.Kind()]; ok {
		return name
	}
	return types.Typ[t.Kind()].Name() + "_t"
}

// results returns the type that a function returns.
func (p *printer) results(t *types.Tuple) string {
	var all []string
	for v := range t.Variables() {
		all = append(all, p.typ(v.Type()))
	}
	switch len(all) {
	case 0:
		return "void"
	case 1:
		return all[0]
	}
	return fmt.Sprintf("go::tuple%d<%s>", len(all), strings.Join(all, ", "))
}

func pointerTo(typ string) string { return declaration(typ, "*") }

// declaration returns a type and a declarator, with a pointer's star beside the name.
func declaration(typ, name string) string {
	return strings.TrimSpace(typ + when(!strings.HasSuffix(typ, "*"), " ") + name)
}

// instanceName returns the name of a type, with its type arguments.
func instanceName(t *types.Named) string {
	return withTypeArgs(t.Obj().Name(), slices.Collect(t.TypeArgs().Types()))
}

func withTypeArgs(name string, args []types.Type) string {
	for _, arg := range args {
		name += "_" + types.TypeString(arg, func(*types.Package) string { return "" })
	}
	return name
}

// A structType is a struct of the file's.
type structType struct {
	*types.Struct
	named            *types.Named // or nil
	name             string
	fields           []string
	begun, announced bool
}

// structOf returns the record of a struct type, which may not be defined yet.
// Types from two checks of a notebook are the same if they read the same.
func (p *printer) structOf(t types.Type) *structType {
	key := spelling(t)
	s := p.structs[key]
	if s == nil {
		s = &structType{Struct: t.Underlying().(*types.Struct), name: "Struct"}
		if s.named, _ = types.Unalias(t).(*types.Named); s.named != nil {
			s.name = instanceName(s.named)
		}
		s.name, p.structs[key] = p.global(s.name, key, func(string) {}), s
	}
	p.outer(s.name)
	return s
}

// spelling returns a text that differs for types which differ in their names, their methods or their layout.
// outer has the names of the types around t.
func spelling(t types.Type, outer ...string) (text string) {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		text = types.Id(named.Obj().Pkg(), "_"+named.Obj().Name()) + spellings(slices.Collect(named.TypeArgs().Types()), outer...)
		if slices.Contains(outer, text) {
			return text
		}
		outer = append(slices.Clip(outer), text)
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for f := range u.Fields() {
			text += "{" + f.Name() + " " + spelling(f.Type(), outer...) + "}"
		}
		return text
	case *types.Array:
		return fmt.Sprint(text, "[", u.Len(), "]", spelling(u.Elem(), outer...))
	case *types.Pointer, *types.Slice:
		return fmt.Sprintf("%s %T ", text, u) + spelling(elem(t), outer...)
	}
	return text + " " + types.TypeString(t.Underlying(), nil)
}

func spellings(list []types.Type, outer ...string) (text string) {
	for _, t := range list {
		text += "<" + spelling(t, outer...) + ">"
	}
	return text
}

// pointee is typ for a type that need not be complete. Within a struct's definition, another's can wait.
func (p *printer) pointee(t types.Type) string {
	if len(p.defining) == 0 || erased(t) || !isA[*types.Struct](t) || p.supportType(t) != "" {
		if named, ok := types.Unalias(t).(*types.Named); ok && endless(named) {
			p.refuse("a pointer or slice type that holds itself", "put it in a struct")
		}
		return p.typ(t)
	}
	s := p.structOf(t)
	if !s.begun {
		p.waiting = append(p.waiting, s)
	}
	if !s.announced && s != p.defining[len(p.defining)-1] {
		s.announced, p.forward = true, append(p.forward, "struct "+s.name+";")
	}
	return s.name
}

// endless reports whether t leads back to itself without passing a struct.
func endless(t *types.Named) bool {
	var u types.Type = t
	for range 100 {
		if _, ok := u.Underlying().(interface{ Elem() types.Type }); !ok {
			return false
		}
		u = elem(u)
	}
	return true
}

// define prints the definition of a struct, unless it has one, and returns its name.
func (p *printer) define(s *structType) string {
	if s.begun {
		return s.name
	}
	s.begun, p.defining = true, append(p.defining, s)
	var typs, lines []string
	for i, at := range offsets(s.Struct) {
		t := s.Field(i).Type()
		if align := alignment(t); at%align != 0 || sizeof(s.Struct)%align != 0 {
			p.flag("unaligned")
		}
		typs = append(typs, p.typ(t))
	}
	for i, typ := range typs {
		f := s.Field(i)
		s.fields = append(s.fields, unique(strings.Replace("."+f.Name()+".", "._.", "blank", 1), func(name string) bool {
			return slices.Contains(s.fields, name) || name == s.name || mentions(strings.Join(typs, " "), name)
		}))
		line := declaration(typ, s.fields[i]) + ";"
		if own := p.position(f.Pos()).Line; s.named != nil && own != p.position(s.named.Obj().Pos()).Line {
			line = when(i == 0 || own != p.position(s.Field(i-1).Pos()).Line, p.doc(f.Pos())) + line
			line += when(i == len(typs)-1 || own != p.position(s.Field(i+1).Pos()).Line, p.remark(f.Pos()))
		}
		lines = append(lines, line)
	}
	doc := ""
	if s.named != nil {
		doc = p.doc(s.named.Obj().Pos())
	}
	s.announced, p.types = true, append(p.types, doc+"struct "+s.name+" "+braces(lines)+";")
	p.endDefinition()
	return s.name
}

// endDefinition follows the innermost definition. After the outermost, it makes those that were put off.
func (p *printer) endDefinition() {
	p.defining = p.defining[:len(p.defining)-1]
	for len(p.defining) == 0 && len(p.waiting) > 0 {
		next := p.waiting[0]
		p.waiting = p.waiting[1:]
		p.define(next)
	}
}

// alignment returns the alignment that t has if each vector in it is aligned for one access.
func alignment(t types.Type) int64 {
	switch u := t.Underlying().(type) {
	case *types.Array:
		if isVector(t) {
			return min(16, sizeof(t))
		}
		return alignment(u.Elem())
	case *types.Struct:
		n := int64(1)
		for f := range u.Fields() {
			n = max(n, alignment(f.Type()))
		}
		return n
	}
	return 1
}

// equality makes sure that values of type t can be compared with ==.
func (p *printer) equality(t types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Array:
		p.equality(u.Elem())
	case *types.Struct:
		if p.supportType(t) != "" {
			return
		}
		s := p.structOf(t)
		key := "== " + p.define(s)
		if p.globals[key] != "" {
			return
		}
		p.globals[key] = s.name
		var same []string
		for i, name := range s.fields {
			if f := u.Field(i); f.Name() != "_" && !erased(f.Type()) {
				p.equality(f.Type())
				same = append(same, "x."+name+" == y."+name)
			}
		}
		if len(same) == 0 {
			same = []string{"true"}
		}
		p.types = append(p.types, fmt.Sprintf("%sinline bool operator==(const %s &x, const %[2]s &y) %s",
			p.pick("__device__ ", ""), s.name, braces([]string{"return " + strings.Join(same, " && ") + ";"})))
	}
}

// inMemory notes that global or local memory holds values of type t, which must keep their layout.
func (p *printer) inMemory(t types.Type, seen map[string]bool) {
	key := spelling(t)
	if seen[key] || erased(t) {
		return
	}
	seen[key] = true
	if isInt(t) || isA[*types.Slice](t) {
		p.widen("the kernel's memory holds ints or slices, whose layout must stay")
	}
	if sizeof(t) == 0 {
		p.refuse("memory that holds a value of no size", "leave out the empty struct or array")
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for f := range u.Fields() {
			p.inMemory(f.Type(), seen)
		}
	case *types.Array, *types.Pointer, *types.Slice:
		p.inMemory(elem(t), seen)
	}
}
