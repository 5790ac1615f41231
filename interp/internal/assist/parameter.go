package assist

// This file turns the text of a parameter's value into Go, by the type with which the parameter was declared. A
// number is evaluated as a constant, a list or a map is read as YAML, and any other value must be a Go expression.

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"lanebook/internal/diag"
	"lanebook/interp/internal/typecheck"
)

// Assignment returns the Go that gives a value to a variable or a constant of the notebook. Its fault has no position.
func (a Assistant) Assignment(name, value string) (code string, fault *diag.Diagnostic) {
	a.Checker.CheckPartial(a.Env, "", "", func(p *typecheck.Partial) {
		var known []string
		for _, name := range a.Env.Names() {
			switch p.Pkg.Scope().Lookup(name).(type) {
			case *types.Var, *types.Const:
				known = append(known, name)
			}
		}
		fail := func(format string, args ...any) { fault = diag.Errorf(diag.Pos{}, diag.Compile, format, args...) }
		switch {
		case len(known) == 0:
			fail("there is no parameter %s: no variable or constant has been declared", name)
		case !slices.Contains(known, name):
			fail("there is no parameter %s: there are %s", name, strings.Join(known, ", "))
		default:
			var err error
			obj := p.Pkg.Scope().Lookup(name)
			code, err = a.assignment(obj, value)
			if err != nil {
				fail("the parameter %s has the type %s, and %v", name, a.typ(types.Default(obj.Type())), err)
			}
		}
	})
	return code, fault
}

// assignment returns an assignment to a variable, or a new declaration of a constant.
func (a Assistant) assignment(obj types.Object, value string) (string, error) {
	t := obj.Type()
	expr, err := literal(types.Default(t), value)
	if _, ok := obj.(*types.Const); ok {
		if basic, ok := t.(*types.Basic); !ok || basic.Info()&types.IsUntyped == 0 {
			return fmt.Sprintf("const %s %s = %s", obj.Name(), a.typ(t), expr), err
		}
		return fmt.Sprintf("const %s = %s", obj.Name(), expr), err
	}
	if collection(t) && strings.HasPrefix(expr, "{") {
		expr = a.typ(t) + expr
	}
	return obj.Name() + " = " + expr, err
}

// collection reports whether t is a slice, an array or a map, with plain values at the bottom.
func collection(t types.Type) bool {
	for range 8 { // a type can hold itself
		switch u := t.Underlying().(type) {
		case *types.Slice:
			t = u.Elem()
		case *types.Array:
			t = u.Elem()
		case *types.Map:
			t = u.Elem()
		default:
			return false
		}
		if _, ok := t.Underlying().(*types.Basic); ok {
			return true
		}
	}
	return false
}

// literal returns text as an expression of type t. That of a collection lacks its type.
func literal(t types.Type, text string) (string, error) {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		if t.String() != "time.Duration" {
			return constant(basic, text)
		}
		d, err := time.ParseDuration(text)
		if err != nil {
			return "", fmt.Errorf("%q is no duration, such as 250us", text)
		}
		return strconv.FormatInt(int64(d), 10), nil
	}
	expr, err := parser.ParseExpr(text)
	_, typed := expr.(*ast.CompositeLit)
	switch {
	case err == nil && (typed || !collection(t)):
		return text, nil
	case !collection(t):
		return "", fmt.Errorf("%q is no Go expression", text)
	}
	// YAML reads both JSON and a list without quotes.
	list, brackets := strings.TrimSpace(text), "[]"
	if _, ok := t.Underlying().(*types.Map); ok {
		brackets = "{}"
	}
	if !strings.HasPrefix(list, brackets[:1]) {
		list = brackets[:1] + list + brackets[1:]
	}
	var doc yaml.Node
	if yaml.Unmarshal([]byte(list), &doc) != nil || len(doc.Content) != 1 {
		return "", fmt.Errorf("%q is no list, such as 1,2,4, and no JSON", text)
	}
	return composite(t, doc.Content[0])
}

// composite returns a YAML node as an expression of type t. That of a collection lacks its type.
func composite(t types.Type, n *yaml.Node) (string, error) {
	var cycle []types.Type // the types that the nodes within n have in turn
	want, what := yaml.SequenceNode, "a list"
	switch u := t.Underlying().(type) {
	case *types.Slice:
		cycle = []types.Type{u.Elem()}
	case *types.Array:
		cycle = []types.Type{u.Elem()}
		if n.Kind == want && int64(len(n.Content)) != u.Len() {
			return "", fmt.Errorf("it takes %d values, not %d", u.Len(), len(n.Content))
		}
	case *types.Map:
		cycle, want, what = []types.Type{u.Key(), u.Elem()}, yaml.MappingNode, "a map, such as {a: 1},"
	default:
		want, what = yaml.ScalarNode, "a single value"
	}
	if n.Kind != want {
		return "", fmt.Errorf("the value lacks %s at its column %d", what, n.Column)
	}
	if cycle == nil {
		return literal(t, n.Value)
	}
	var b strings.Builder
	for i, inner := range n.Content {
		expr, err := composite(cycle[i%len(cycle)], inner)
		if err != nil {
			return "", err
		}
		b.WriteString(expr)
		if i%len(cycle) < len(cycle)-1 {
			b.WriteString(": ")
		} else {
			b.WriteString(", ")
		}
	}
	return "{" + b.String() + "}", nil
}

// constant returns text as a constant of t's kind: an untyped float stays one, even if text is whole.
func constant(t *types.Basic, text string) (string, error) {
	switch {
	case t.Info()&types.IsString != 0:
		return strconv.Quote(text), nil
	case t.Info()&types.IsBoolean != 0:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return "", fmt.Errorf("%q is neither true nor false", text)
		}
		return strconv.FormatBool(b), nil
	case strings.Contains(text, "/"): // in Go, 1/2 is 0
		return "", fmt.Errorf("%q has a division: give its result", text)
	}
	eval := func(expr string) (types.TypeAndValue, error) {
		return types.Eval(token.NewFileSet(), nil, token.NoPos, expr)
	}
	given, err := eval(text)
	basic, ok := given.Type.(*types.Basic)
	if err != nil || !ok || given.Value == nil || basic.Info()&types.IsNumeric == 0 {
		return "", fmt.Errorf("%q is no number", text)
	}
	v, err := eval(t.Name() + "(" + text + ")")
	switch {
	case err != nil && t.Info()&types.IsInteger != 0:
		return "", fmt.Errorf("%s is no whole number in its range", text)
	case err != nil:
		return "", fmt.Errorf("%s is not in its range", text)
	case t.Info()&types.IsInteger != 0:
		return v.Value.ExactString(), nil
	case t.Info()&types.IsComplex != 0:
		return text + " + 0i", nil
	}
	return "(" + text + ") * 1.0", nil
}
