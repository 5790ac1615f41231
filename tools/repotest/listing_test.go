package repotest

// This file lists an API as text, with one line for each thing that a user's code can rely on:
//
//	sim Profile type {sim/internal/result.Profile}
//	sim/internal/result.Profile Time field time.Duration
//
// A line gives an owner, a name, a kind and a type. The owner is a public package, or a named type of this module.
// The listing starts from the exported names of the packages, and goes on to each such type that a line mentions.
// Those types stand in braces, so that a comparison can follow one that has moved or been renamed.
// Aliases are resolved, and the names of parameters are left out, since callers do not depend on either.

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

type lister struct {
	lines      []string
	named      []*types.Named // the types of this module that have been mentioned, in order
	interfaces []*types.TypeName
}

// listAPI returns the sorted listing of the public packages.
func listAPI(public []*types.Package) []string {
	l := new(lister)
	for _, p := range public {
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				l.object(object)
			}
		}
	}
	for i := 0; i < len(l.named); i++ { // the list grows meanwhile
		l.namedType(l.named[i])
	}
	slices.Sort(l.lines)
	return slices.Compact(l.lines)
}

func (l *lister) add(words ...string) { l.lines = append(l.lines, strings.Join(words, " ")) }

func folder(p *types.Package) string { return strings.TrimPrefix(p.Path(), module+"/") }

func qualified(o types.Object) string { return folder(o.Pkg()) + "." + o.Name() }

func (l *lister) object(object types.Object) {
	owner, name := folder(object.Pkg()), object.Name()
	switch o := object.(type) {
	case *types.Const:
		l.add(owner, name, "const", l.text(o.Type()), "=", o.Val().ExactString())
	case *types.Var:
		l.add(owner, name, "var", l.text(o.Type()))
	case *types.Func:
		// The types of sim.NewRuntime are outside the promise, so only its name is held.
		if qualified(o) == "sim.NewRuntime" {
			l.add(owner, name, "func", "internal")
			return
		}
		l.add(owner, name, "func", l.text(o.Type()))
	case *types.TypeName:
		l.add(owner, name, "type", l.declared(o.Type()))
		if i, ok := o.Type().Underlying().(*types.Interface); ok && sealed(i) {
			l.interfaces = append(l.interfaces, o)
		}
	}
}

// declared returns the text of a declared type. A generic one reads the same whether or not it is an alias.
func (l *lister) declared(t types.Type) string {
	switch t := t.(type) {
	case *types.Alias:
		return l.typeParams(t.TypeParams()) + l.text(t)
	case *types.Named:
		var args []string
		for p := range t.TypeParams().TypeParams() {
			args = append(args, l.text(p))
		}
		return l.typeParams(t.TypeParams()) + l.text(t) + bracketed(args)
	}
	return l.text(t)
}

// sealed reports whether an interface has an unexported method, so that users cannot implement it.
func sealed(i *types.Interface) bool {
	return slices.ContainsFunc(slices.Collect(i.Methods()), func(m *types.Func) bool { return !m.Exported() })
}

func (l *lister) namedType(t *types.Named) {
	owner := qualified(t.Obj())
	switch u := t.Underlying().(type) {
	case *types.Struct:
		l.add(owner, "(underlying)", "is", "struct")
		l.fields(owner, t)
	case *types.Interface:
		l.add(owner, "(underlying)", "is", "interface")
		l.interfaceType(owner, u)
	default:
		l.add(owner, "(underlying)", "is", l.text(u))
	}
	if types.Comparable(t) {
		l.add(owner, "(comparable)", "is", "true")
	}

	ofValue := types.NewMethodSet(t)
	for _, set := range []*types.MethodSet{ofValue, types.NewMethodSet(types.NewPointer(t))} {
		for m := range set.Methods() {
			if !m.Obj().Exported() {
				continue
			}
			kind := "method"
			if ofValue.Lookup(nil, m.Obj().Name()) == nil {
				kind = "pointer-method"
			}
			l.add(owner, m.Obj().Name(), kind, l.text(m.Type()))
		}
	}

	// The exported methods do not tell whether a type implements a sealed interface.
	for _, i := range l.interfaces {
		if t.TypeParams() == nil && types.Implements(t, i.Type().Underlying().(*types.Interface)) {
			l.add(owner, "("+qualified(i)+")", "is", "implemented")
		}
	}
}

// fields lists the exported fields that can be selected from t, also through embedded ones.
func (l *lister) fields(owner string, t types.Type) {
	queue := []types.Type{t.Underlying()}
	for i := 0; i < len(queue); i++ {
		s, ok := queue[i].(*types.Struct)
		if !ok {
			continue
		}
		for f := range s.Fields() {
			selected, index, _ := types.LookupFieldOrMethod(t, true, nil, f.Name())
			if f.Exported() && selected == f {
				kind := "field"
				if len(index) > 1 {
					kind = "promoted-field"
				}
				l.add(owner, f.Name(), kind, l.text(f.Type()))
			}
			inner := f.Type().Underlying()
			if p, ok := inner.(*types.Pointer); ok {
				inner = p.Elem().Underlying()
			}
			if f.Embedded() && !slices.Contains(queue, inner) {
				queue = append(queue, inner)
			}
		}
	}
}

// interfaceType lists what satisfies an interface: the terms of a constraint, which may gain more, or else the names
// of all its methods on one line, since a new one would break the types that users have written.
func (l *lister) interfaceType(owner string, i *types.Interface) {
	if !i.IsMethodSet() {
		for _, term := range l.terms(i) {
			l.add(owner, "("+strings.ReplaceAll(term, " ", "")+")", "is", "allowed")
		}
	}
	if !sealed(i) {
		var names []string
		for m := range i.Methods() {
			names = append(names, m.Name())
		}
		l.add(owner, "(methods)", "are", fmt.Sprint(names))
	}
	if i.IsMethodSet() {
		l.add(owner, "(any-type)", "is", "allowed")
	}
}

func (l *lister) terms(t types.Type) (terms []string) {
	switch u := t.Underlying().(type) {
	case *types.Interface:
		for embedded := range u.EmbeddedTypes() {
			terms = append(terms, l.terms(embedded)...)
		}
	case *types.Union:
		for term := range u.Terms() {
			if term.Tilde() {
				terms = append(terms, "~"+l.text(term.Type()))
			} else {
				terms = append(terms, l.terms(term.Type())...)
			}
		}
	default:
		terms = append(terms, l.text(t))
	}
	return terms
}

// text writes a type, and notes the named types of this module in it. Type parameters are numbered: $0, $1.
func (l *lister) text(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return types.Typ[t.Kind()].String() // byte is uint8
	case *types.TypeParam:
		return fmt.Sprint("$", t.Index())
	case *types.Pointer:
		return "*" + l.text(t.Elem())
	case *types.Slice:
		return "[]" + l.text(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), l.text(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", l.text(t.Key()), l.text(t.Elem()))
	case *types.Chan:
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] +
			l.text(t.Elem())
	case *types.Signature:
		text := "func" + l.typeParams(t.TypeParams()) + l.tuple(t.Params(), t.Variadic())
		if t.Results().Len() > 0 {
			text += " " + l.tuple(t.Results(), false)
		}
		return text
	case *types.Struct:
		var fields []string
		for f := range t.Fields() {
			fields = append(fields, f.Name()+" "+l.text(f.Type()))
		}
		return "struct(" + strings.Join(fields, "; ") + ")"
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
		members := l.terms(t)
		for m := range t.Methods() {
			members = append(members, m.Name()+" "+l.text(m.Type()))
		}
		return "interface(" + strings.Join(members, "; ") + ")"
	case *types.Named:
		var args []string
		for arg := range t.TypeArgs().Types() {
			args = append(args, l.text(arg))
		}
		return l.name(t.Origin()) + bracketed(args)
	}
	panic(fmt.Sprintf("unexpected type %T", t))
}

func (l *lister) name(t *types.Named) string {
	switch p := t.Obj().Pkg(); {
	case p == nil:
		return t.Obj().Name()
	case !within(p.Path(), module):
		return qualified(t.Obj())
	}
	if !slices.Contains(l.named, t) {
		l.named = append(l.named, t)
	}
	return "{" + qualified(t.Obj()) + "}"
}

func (l *lister) tuple(t *types.Tuple, variadic bool) string {
	var texts []string
	for v := range t.Variables() {
		texts = append(texts, l.text(v.Type()))
	}
	if variadic {
		last := &texts[len(texts)-1]
		*last = "..." + strings.TrimPrefix(*last, "[]")
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

func (l *lister) typeParams(params *types.TypeParamList) string {
	var constraints []string
	for p := range params.TypeParams() {
		constraints = append(constraints, l.text(p)+" "+l.text(p.Constraint()))
	}
	return bracketed(constraints)
}

func bracketed(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
