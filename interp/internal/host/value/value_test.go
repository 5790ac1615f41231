package value_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"sync"
	"testing"
	"unsafe"

	"lanebook/interp/internal/host/value"
)

// declared returns the type of the variable x in a list of declarations, from a check of its own.
func declared(t *testing.T, decls string) types.Type {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "x.go", "package main;"+decls, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check(value.NotebookPath, fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg.Scope().Lookup("x").Type()
}

// An origin is a notebook whose types have no methods.
type origin struct {
	value.Origin
	maps sync.Mutex
}

func (o *origin) MapLock() *sync.Mutex { return &o.maps }

func (*origin) Bind(value.Box, string, reflect.Type) (reflect.Value, bool) {
	return reflect.Value{}, false
}

func describe(t types.Type) *value.Type {
	table := value.NewTable(func(*types.TypeName) (reflect.Type, bool) { return nil, false })
	return table.NewScope(new(origin), nil).Of(t)
}

func TestErasure(t *testing.T) {
	for decls, want := range map[string]string{
		"var x map[string][]int":                    "map[string][]int is exact",
		"var x func(int, ...byte) <-chan any":       "func(int, ...uint8) <-chan interface {} is exact",
		"type T float32; var x []T":                 "[]main.T erases to []float32",
		"type T struct{ X, y int }; var x T":        "main.T erases to struct { X int; y int }",
		"type T struct{ Next *T }; var x *T":        "*main.T erases to *struct { Next unsafe.Pointer }",
		"type T []T; var x T":                       "main.T erases to [][]struct {}",
		"var x interface{ M() }":                    "interface { M() } erases to interface {}",
		"type G[P any] struct{ V P }; var x G[int]": "main.G[int] erases to struct { V int }",
	} {
		declared := declared(t, decls)
		typ := describe(declared)
		got := typ.Name + " is exact"
		if !typ.Exact {
			got = fmt.Sprint(typ.Name, " erases to ", typ.R)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", decls, got, want)
		}
		if size := types.SizesFor("gc", "amd64").Sizeof(declared); int64(typ.Size) != size {
			t.Errorf("%s: has %d bytes, want %d", decls, typ.Size, size)
		}
	}
}

func TestKeysOutlastACheck(t *testing.T) {
	const first = "type U int; type T struct{ u *U }; var x T"
	for second, want := range map[string]bool{
		first: true,
		"type U int; type T struct{ u *U }; func (T) M() {}; var x T": true,
		"type U int; type T struct{ u *U }; type A = T; var x A":      true,
		"type U int8; type T struct{ u *U }; var x T":                 false,
		"type U int; type T struct{ v *U }; var x T":                  false,
		"type U int; type S struct{ u *U }; var x S":                  false,
	} {
		var keys value.Keys
		if got := keys.Of(declared(t, first)) == keys.Of(declared(t, second)); got != want {
			t.Errorf("%s: the same type as before: %t, want %t", second, got, want)
		}
	}
}

func TestBoxPrintsAsItsTrueType(t *testing.T) {
	typ := describe(declared(t, "type ID int; type T struct{ ID; tags map[string]ID }; var x T"))
	memory := struct {
		id   int
		tags map[string]int
	}{7, map[string]int{"b": 2, "a": 1}}
	box := typ.At(unsafe.Pointer(&memory)).Interface()
	for format, want := range map[string]string{
		"%v":  "{7 map[a:1 b:2]}",
		"%+v": "{ID:7 tags:map[a:1 b:2]}",
		"%#v": `main.T{ID:7, tags:map[string]main.ID{"a":1, "b":2}}`,
		"%s":  "{%!s(main.ID=7) map[a:%!s(main.ID=1) b:%!s(main.ID=2)]}",
	} {
		if got := fmt.Sprintf(format, box); got != want {
			t.Errorf("%s: got %s, want %s", format, got, want)
		}
	}
}
