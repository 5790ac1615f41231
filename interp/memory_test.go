package interp_test

import (
	"runtime"
	"testing"

	"lanebook/interp"
)

// liveBytes returns the size of the heap without its garbage.
func liveBytes() float64 {
	for range 3 { // pools and cleanups each take a cycle
		runtime.GC()
	}
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

func TestRedefinitionFreesValues(t *testing.T) {
	const size = 128 << 20
	for _, cells := range [][2]string{
		{"big := make([]byte, 128<<20)", "big := []byte{}"},
		{"type T struct{ b []byte }\nbig := T{make([]byte, 128<<20)}\nfunc f() int { return len(big.b) }\nfmt.Sprint(T{}, f())", "big := 1"},
		{"func hold(b []byte) func() int { return func() int { return len(b) } }\nf := hold(make([]byte, 128<<20))\nf()", "f := 1"},
	} {
		nb := interp.New()
		mustRun(t, nb, cells[0])
		before := liveBytes()
		mustRun(t, nb, cells[1])
		if freed := before - liveBytes(); freed < size/2 {
			t.Errorf("%q freed %.0f bytes of %q", cells[1], freed, cells[0])
		}
		runtime.KeepAlive(nb)
	}
}
