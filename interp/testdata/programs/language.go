// Corners of the language that generated programs do not reach.
package main

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"unsafe"
)

type (
	State   func(int) State
	Nested  []Nested
	Graph   map[string]Graph
	Animal  interface{ Sound() string }
	Dog     struct{ name string }
	Robot   struct{ *Dog }
	Rescuer struct{}
	Padded  struct {
		a int8
		e error
		b [0]int64
	}
	Number interface{ ~int | ~float64 }
)

func (d Dog) Sound() string { return d.name + " barks" }
func (Rescuer) Rescue()     { fmt.Println("rescued", recover()) }

func try(name string, f func()) {
	defer func() {
		err, ok := recover().(runtime.Error)
		fmt.Println(name, ok, err)
	}()
	f()
}

func faults() {
	s, n, neg, big := make([]int, 2, 3), 5, -1, uint64(math.MaxUint64)
	var m map[string]int
	var a Animal
	var f func()
	var c chan int
	try("index", func() { _ = s[n] })
	try("negative", func() { _ = s[neg] })
	try("unsigned", func() { _ = "ab"[big] })
	try("slice", func() { _ = s[:n] })
	try("order", func() { _ = s[n:2] })
	try("max", func() { _ = s[:1:n] })
	try("array", func() { _ = [3]int(s) })
	try("make", func() { _ = make([]int, neg) })
	try("capacity", func() { _ = make([]int, n, 2) })
	try("map", func() { m["a"] = 1 })
	try("method", func() { a.Sound() })
	try("func", func() { f() })
	try("close", func() { close(c) })
	try("divide", func() { _ = n % (neg + 1) })
	try("shift", func() { _ = n << neg })
	try("assert", func() { _ = any(Dog{}).(Robot) })
	try("missing", func() { _ = any(n).(Animal) })
	try("compare", func() { _ = any(Nested{}) == any(Nested{}) })
	try("hash", func() { _ = map[any]int{Nested{}: 1} })
	try("nil", func() { panic(nil) })
	var none *[2]int
	for i := range *none {
		fmt.Println(i)
	}
}

func three(yield func(int) bool) { _ = yield(1) && yield(2) && yield(3) }

func deferred() (n int) {
	for i := range three {
		defer func() { n = 10*n + i; recover() }()
	}
	panic("lost")
}

func recovering() {
	defer func() { fmt.Println("last", recover()) }()
	defer panic("third")
	defer interface{ Rescue() }(&Rescuer{}).Rescue()
	defer func() {
		func() { fmt.Println("too deep", recover()) }()
		panic("second")
	}()
	panic("first")
}

func concurrent() {
	var wg sync.WaitGroup
	results, quit := make(chan Dog, 3), make(chan struct{})
	for i := range 3 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			results <- Dog{fmt.Sprint(i * 0)}
			runtime.Goexit()
		}()
	}
	wg.Wait()
	close(results)
	for d := range results {
		fmt.Println(d.Sound())
	}
	select {
	case <-quit:
	case d, ok := <-results:
		fmt.Println(d, ok)
	}
	select {
	case quit <- struct{}{}:
	default:
		fmt.Println("nobody listens")
	}
}

func sum[T Number](xs ...T) (total T) {
	type box struct {
		pad byte
		v   T
	}
	for _, x := range xs {
		total += box{v: x}.v
	}
	return total + T(unsafe.Offsetof(box{}.v))
}

func main() {
	faults()
	fmt.Println(deferred())
	recovering()
	concurrent()

	var count State
	count = func(n int) State { fmt.Print(n, " "); return count }
	count(1)(2)(3)
	fmt.Println(Nested{{}, {{}}}, Graph{"a": {"b": nil}}, sum(1, 2), sum(0.5), unsafe.Sizeof(Padded{}))

	r := Robot{&Dog{"rex"}}
	bound, thunk := r.Sound, Animal.Sound
	r.name = "max"
	fmt.Println(bound(), thunk(r), thunk(&r), Animal(Dog{"a"}) == Dog{"a"})

	z, odd, zero := complex(1, 2), int64(1<<53+1<<29+1), 0.0
	fmt.Println(z*z/-z, real(z), complex64(z), float32(odd), -zero, math.NaN() != math.NaN(), min(zero, math.NaN()))
	fmt.Println(string(rune(odd)), []rune("hé"), string([]rune{104, 233}), append([]byte("a"), "bc"...), cap(append(make([]int32, 3), 1)))
}
