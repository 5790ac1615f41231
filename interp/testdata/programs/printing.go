// Package fmt sees the user's types as they are.
package main

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"text/tabwriter"
	"time"
)

type (
	Celsius float32
	Color   int
	Name    string
	Bytes   []byte
	Tree    struct {
		Kids  []Tree
		Index map[string]*Tree
		next  *Tree
	}
	Inner struct{ A, b int }
	Outer struct {
		Inner
		C     Color
		c     Color
		D     time.Duration
		d     time.Duration
		Err   error
		Any   any
		Shape Shape
		F     func()
	}
	Shape          interface{ Area() float64 }
	Square         struct{ side float64 }
	Pair[K, V any] struct {
		Key   K
		Value V
	}
	Fancy       struct{}
	Broken      struct{}
	PtrStringer struct{ n int }
	Failure     struct{ code int }
)

func (c Color) String() string           { return [...]string{"red", "green"}[c] }
func (s Square) Area() float64           { return s.side * s.side }
func (Fancy) Format(s fmt.State, v rune) { w, _ := s.Width(); fmt.Fprintf(s, "fancy(%c,%d)", v, w) }
func (Broken) String() string            { panic("broken") }
func (Inner) GoString() string           { return "inner!" }
func (p *PtrStringer) String() string    { return fmt.Sprint("ptr", p.n) }
func (f Failure) Error() string          { return fmt.Sprint("failure ", f.code) }

func main() {
	values := []any{
		Celsius(1.5), Color(1), Color(5), Name("n"), Bytes("hi"), Bytes(nil), [2]Color{0, 1}, []Name{"a", "b"},
		Tree{Kids: []Tree{{}}}, &Inner{1, 2}, (*Inner)(nil),
		Outer{C: 1, c: 1, D: time.Second, d: time.Second, Err: Failure{3}, Any: Color(0), Shape: Square{2}},
		map[Color]Name{1: "x", 0: "y"}, map[Inner]bool{{2, 1}: true, {1, 2}: false}, map[string]any{"k": Square{1}},
		Pair[string, []Color]{"k", []Color{1}}, Fancy{}, Broken{}, PtrStringer{1}, &PtrStringer{2}, (*PtrStringer)(nil),
		[]Shape{Square{3}, nil}, []error{Failure{1}, nil}, struct{ x, Y int }{1, 2}, struct{ Y int }{2},
	}
	for _, v := range values {
		fmt.Printf("%v|%+v|%T|%#v\n", v, v, v, v)
		fmt.Println(reflect.TypeOf(v), reflect.TypeOf(v).Kind(), reflect.TypeOf(v).Name())
	}
	for _, v := range values[:8] {
		fmt.Printf("%s|%d|%6.2f|%q|%x|%-8v|%[1]T\n", v, v, v, v, v, v)
	}
	fmt.Print(Name("a"), Name("b"), 1, Color(0), Color(1), "\n")
	fmt.Printf("%*d|%-12T|%7v|%%\n", Color(4), 1, Color(0), Fancy{})
	fmt.Printf("%T %T %T %T\n", func(Color, ...Name) (a, b Shape) { return }, make(<-chan Color), new(Shape), [0]interface{ M(Color) }{})

	var c Color
	var n Name
	fmt.Sscan("1 word", &c, &n)
	w := tabwriter.NewWriter(os.Stdout, 0, 4, 1, '.', 0)
	fmt.Fprintf(w, "%v\t%v\n%v\t%v\n", c, n, strings.Repeat("x", 9), Failure{9})
	w.Flush()
	_, isFile := any(os.Stdout).(*os.File)
	fmt.Println(isFile)
}
