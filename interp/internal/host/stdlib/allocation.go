package stdlib

// This file estimates from its arguments what a call of a compiled function will allocate. Go ends the process when
// it runs out of memory, so a call that is too large must be refused before it begins.

import (
	"image"
	"math/big"
	"os"
	"reflect"
	"strings"
	"unsafe"

	"lanebook/internal/budget"
)

// An allocation returns the bytes that a call with the given arguments allocates, more or less.
type allocation func(args []reflect.Value) int64

// allocationOf returns the estimate for a function, or nil if it allocates little.
func allocationOf(path, name string) allocation {
	if yield := largeResultOf(path, name); yield != nil {
		return yield
	}
	switch {
	case strings.HasPrefix(path+"."+name, "strings.Builder.Write"),
		strings.HasPrefix(path+"."+name, "bytes.Buffer.Write"):
		return func(a []reflect.Value) int64 { return growth(a[0], span(a[1])) }
	case path == "os" && name == "ReadFile":
		return func(a []reflect.Value) int64 {
			if info, err := os.Stat(a[0].String()); err == nil {
				return info.Size()
			}
			return 0
		}
	}
	return nil
}

// growth returns what a strings.Builder or a bytes.Buffer allocates to take n more bytes.
func growth(buffer reflect.Value, n int64) int64 {
	b, _ := reflect.TypeAssert[interface {
		Len() int
		Cap() int
	}](buffer)
	if buffer.IsNil() || int64(b.Len())+n < int64(b.Cap()) {
		return 0
	}
	return 2*int64(b.Cap()) + n
}

// largeResultOf returns the estimate for a function that can make a large result from small arguments, or nil.
func largeResultOf(path, name string) allocation {
	text := func(v reflect.Value) string { return unsafe.String((*byte)(v.UnsafePointer()), v.Len()) }
	// each allocates size bytes times an argument. A negative arg counts from the last.
	each := func(arg int, size int64) allocation {
		return func(a []reflect.Value) int64 { return budget.Times(size, a[(len(a)+arg)%len(a)].Int()) }
	}
	switch path + "." + name {
	case "strings.Repeat", "bytes.Repeat":
		return func(a []reflect.Value) int64 { return budget.Times(span(a[0]), a[1].Int()) }
	case "strings.Join", "bytes.Join":
		return joinBytes
	case "strings.Replace", "strings.ReplaceAll", "bytes.Replace", "bytes.ReplaceAll":
		return func(a []reflect.Value) int64 {
			n := int64(strings.Count(text(a[0]), text(a[1])))
			if len(a) > 3 && a[3].Int() >= 0 {
				n = min(n, a[3].Int())
			}
			return budget.Times(n, span(a[2]))
		}
	case "strings.Split", "strings.SplitAfter", "bytes.Split", "bytes.SplitAfter":
		return func(a []reflect.Value) int64 { return 16 * int64(strings.Count(text(a[0]), text(a[1]))) }
	case "strings.Builder.Grow", "bytes.Buffer.Grow", "math/big.Float.Text",
		"bufio.NewReaderSize", "bufio.NewWriterSize":
		return each(-1, 1)
	case "strconv.FormatFloat", "strconv.FormatComplex", "strconv.AppendFloat":
		return each(-2, 1)
	case "math/rand.Perm", "math/rand.Rand.Perm", "math/rand/v2.Perm", "math/rand/v2.Rand.Perm":
		return each(-1, 8)
	case "container/ring.New":
		return each(0, 32)
	case "math/big.Int.Lsh", "math/big.Float.SetPrec":
		return func(a []reflect.Value) int64 { return int64(a[len(a)-1].Uint() / 8) }
	case "math/big.Int.SetBit":
		return func(a []reflect.Value) int64 { return max(0, a[2].Int()/8) * int64(a[3].Uint()&1) }
	case "math/big.Int.Exp":
		return expBytes
	case "fmt.Printf", "fmt.Sprintf", "fmt.Errorf", "fmt.Fprintf", "fmt.Appendf", "log.Printf", "log.Panicf":
		return func(a []reflect.Value) int64 { return padding(a[len(a)-2].String(), a[len(a)-1]) }
	}
	if kind, ok := strings.CutPrefix(name, "New"); ok && path == "image" && kind != "Uniform" {
		return func(a []reflect.Value) int64 {
			r, _ := reflect.TypeAssert[image.Rectangle](a[0])
			return budget.Times(budget.Times(int64(r.Dx()), int64(r.Dy())), pixelBytes(kind))
		}
	}
	return nil
}

// joinBytes is the allocation of Join(elems, sep).
func joinBytes(a []reflect.Value) int64 {
	n := budget.Times(int64(a[0].Len()), span(a[1]))
	for i := range a[0].Len() {
		n += span(a[0].Index(i))
	}
	return n
}

// expBytes is the allocation of z.Exp(x, y, m).
func expBytes(a []reflect.Value) int64 {
	arg := func(i int) *big.Int { return (*big.Int)(a[i].UnsafePointer()) }
	x, y, m := arg(1), arg(2), arg(3)
	if x == nil || y == nil || m != nil && m.Sign() != 0 || y.Sign() <= 0 {
		return 0
	}
	exponent := int64(1) << 62
	if y.IsInt64() {
		exponent = y.Int64()
	}
	return budget.Times(int64(x.BitLen()-1), exponent) / 8
}

func pixelBytes(kind string) int64 {
	switch {
	case strings.HasSuffix(kind, "64"):
		return 8
	case strings.HasSuffix(kind, "16"):
		return 2
	case kind == "Gray" || kind == "Alpha" || kind == "Paletted":
		return 1
	}
	return 4
}
