// Package vclock provides sparse vector clocks that share structure.
//
// A chain of N work-items or commands, each knowing of all before it, takes N log N space and time
// where plain vectors would take N². The structure is the big-endian Patricia tree of
// Okasaki and Gill, "Fast Mergeable Integer Maps".
package vclock

import "math/bits"

// A Clock maps keys to times, and is never changed. The nil Clock maps every key to 0.
type Clock struct {
	prefix      uint64 // of all its keys; in a leaf, the key
	bit         uint64 // the highest in which its keys differ; 0 in a leaf
	left, right *Clock
	time        uint32
}

// Get returns the time of key.
func (c *Clock) Get(key uint64) uint32 {
	for c != nil && c.bit != 0 {
		if key&c.bit == 0 {
			c = c.left
		} else {
			c = c.right
		}
	}
	if c == nil || c.prefix != key {
		return 0
	}
	return c.time
}

// With returns c with the time of key raised to at least t.
func (c *Clock) With(key uint64, t uint32) *Clock {
	if c.Get(key) >= t {
		return c
	}
	return Join(c, &Clock{prefix: key, time: t})
}

// Join returns the clock with the later time of a and b for each key.
// That is b itself if a adds nothing to it.
func Join(a, b *Clock) *Clock {
	switch {
	case a == b || a == nil:
		return b
	case b == nil:
		return a
	case a.bit == b.bit && a.prefix == b.prefix:
		if a.bit == 0 {
			if a.time > b.time {
				return a
			}
			return b
		}
		left, right := Join(a.left, b.left), Join(a.right, b.right)
		if left == a.left && right == a.right && (left != b.left || right != b.right) {
			return a
		}
		return b.rebuild(left, right)
	case a.bit > b.bit && a.covers(b):
		if b.prefix&a.bit == 0 {
			return a.rebuild(Join(a.left, b), a.right)
		}
		return a.rebuild(a.left, Join(a.right, b))
	case b.bit > a.bit && b.covers(a):
		if a.prefix&b.bit == 0 {
			return b.rebuild(Join(a, b.left), b.right)
		}
		return b.rebuild(b.left, Join(a, b.right))
	}
	bit := uint64(1) << (bits.Len64(a.prefix^b.prefix) - 1)
	if a.prefix&bit != 0 {
		a, b = b, a
	}
	return &Clock{prefix: above(a.prefix, bit), bit: bit, left: a, right: b}
}

func (c *Clock) covers(d *Clock) bool { return above(d.prefix, c.bit) == c.prefix }

func above(key, bit uint64) uint64 { return key &^ (bit | (bit - 1)) }

func (c *Clock) rebuild(left, right *Clock) *Clock {
	if left == c.left && right == c.right {
		return c
	}
	return &Clock{prefix: c.prefix, bit: c.bit, left: left, right: right}
}
