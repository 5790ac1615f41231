package native

// This file has the instructions on integers for which the IR has no operation.

import (
	"fmt"
	"math/bits"

	"lanebook/internal/compiler/ir"
)

func integer(name string, eval func(x, y, z uint64) uint64) *ir.Routine {
	return &ir.Routine{Name: name, Work: ir.IntegerWork, Eval: eval}
}

// Extract returns the field of x that begins at bit y and has z bits, extended as its type t asks.
func Extract(t ir.Type) *ir.Routine {
	width := uint64(8 * t.Size())
	return integer("bfe."+t.String(), func(x, y, z uint64) uint64 {
		from, n := y&0xff, z&0xff
		if n == 0 {
			return 0
		}
		spare := 64 - min(from+n, width)
		if t.Signed() {
			return uint64(int64(x<<spare) >> (spare + from))
		}
		return x << spare >> (spare + from)
	})
}

// Permute returns four of the bytes of y:x, each named by a nibble of z. A nibble's top bit asks for that byte's sign.
func Permute() *ir.Routine {
	return integer("prmt", func(x, y, z uint64) (result uint64) {
		source := y<<32 | uint64(uint32(x))
		for i := range 4 {
			nibble := z >> (4 * i)
			b := uint8(source >> (8 * (nibble & 7)))
			if nibble&8 != 0 {
				b = uint8(int8(b) >> 7)
			}
			result |= uint64(b) << (8 * i)
		}
		return result
	})
}

// Logic returns the function of three bits that has the given truth table, for each bit of x, y and z.
func Logic(table uint8) *ir.Routine {
	return integer(fmt.Sprint("lop3.", table), func(x, y, z uint64) (result uint64) {
		for row := range uint64(8) {
			if table>>row&1 != 0 {
				result |= (x ^ (row>>2&1 - 1)) & (y ^ (row>>1&1 - 1)) & (z ^ (row&1 - 1))
			}
		}
		return result
	})
}

// Dot returns z plus the products of the parts of x and the bytes of y from a given one on, which have the types a and b.
func Dot(a, b ir.Type, first int) *ir.Routine {
	return integer(fmt.Sprint("dp", a, b, first), func(x, y, z uint64) uint64 {
		for i := range 4 / a.Size() {
			z += a.Wrap(x>>(8*a.Size()*i)) * b.Wrap(y>>(8*(first+i)))
		}
		return z
	})
}

// NthSet returns the place of the z-th set bit of x, counting from bit y, and down if z is negative; or else -1.
func NthSet() *ir.Routine {
	return integer("fns", func(x, y, z uint64) uint64 {
		n, step := int32(z), int32(1)
		if n < 0 {
			n, step = -n, -1
		}
		for at := int32(y); at >= 0 && at < 32; at += step {
			set := int32(x >> at & 1)
			if n <= 1 && set == 1 {
				return uint64(at)
			}
			if n == 0 {
				break
			}
			n -= set
		}
		return 1<<32 - 1
	})
}

// Funnel returns the upper or the lower half of y:x, shifted left or right by z, which wraps round at 32 or stops there.
func Funnel(left, clamp bool) *ir.Routine {
	return integer(fmt.Sprint("shf", left, clamp), func(x, y, z uint64) uint64 {
		both, n := y<<32|uint64(uint32(x)), uint32(z)&31
		if clamp {
			n = min(uint32(z), 32)
		}
		if left {
			return both << n >> 32
		}
		return both >> n
	})
}

// SignedHigh returns the upper half of the product of two I64s.
func SignedHigh() *ir.Routine {
	return integer("mul.hi.s64", func(x, y, _ uint64) uint64 {
		hi, _ := bits.Mul64(x, y)
		return hi - uint64(int64(x)>>63)&y - uint64(int64(y)>>63)&x
	})
}
