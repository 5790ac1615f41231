package ir

// This file finds loops and orders blocks, by the recursive decomposition into strongly
// connected components of Bourdoncle, "Efficient chaotic iteration strategies with widenings".
// Dominators follow Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".

import (
	"slices"

	"lanebook/internal/diag"
)

// A Loop is a cycle of blocks. Only goto can make one that is entered elsewhere than at its header.
type Loop struct {
	Pos    diag.Pos
	Frame  *Frame
	Parent *Loop

	// Blocks begins with the header, and includes those of inner loops.
	// In a finished kernel it ends with the latch, the only one that goes to the header.
	Blocks []*Block

	Attributes []*Instr
}

// Header returns the block in which each iteration begins.
func (l *Loop) Header() *Block { return l.Blocks[0] }

// Latch returns the block from which the next iteration is reached.
func (l *Loop) Latch() *Block { return l.Blocks[len(l.Blocks)-1] }

// Contains reports whether b is in l or in a loop within it.
func (l *Loop) Contains(b *Block) bool {
	return l.Header().Index <= b.Index && b.Index <= l.Latch().Index
}

// Instrs yields the instructions of l and of the loops within it.
func (l *Loop) Instrs(yield func(*Instr) bool) { instrs(l.Blocks)(yield) }

// Irreducible reports whether l can be entered elsewhere than at its header.
func (l *Loop) Irreducible() bool {
	outside := func(b *Block) bool { return !l.Contains(b) }
	return slices.ContainsFunc(l.Blocks[1:], func(b *Block) bool { return slices.ContainsFunc(b.Preds, outside) })
}

// Dominates reports whether every path to c goes through b.
func (b *Block) Dominates(c *Block) bool {
	for c != nil && c.Index > b.Index {
		c = c.Idom
	}
	return b == c
}

// Arrange finds the loops and dominators of f, and orders and numbers its blocks.
// All of them must be reachable. It leaves the loops in block order, without their source.
func (f *Func) Arrange() {
	f.Loops = nil
	all := f.Blocks
	for i, b := range all {
		b.Index = i
	}
	f.Blocks = make([]*Block, 0, len(all))
	f.place(all, nil, &components{number: make([]int, len(all))})
	for i, b := range f.Blocks {
		b.Index, b.Idom = i, nil
	}
	f.dominate()
}

// place appends blocks, which are those of loop or else all, the first being the way in.
func (f *Func) place(blocks []*Block, loop *Loop, c *components) {
	for _, part := range c.split(blocks) {
		b := part[0]
		if len(part) == 1 && (b == blocks[0] || !slices.Contains(b.Succs, b)) {
			b.Loop = loop
			f.Blocks = append(f.Blocks, b)
			continue
		}
		inner, start := &Loop{Parent: loop}, len(f.Blocks)
		f.Loops = append(f.Loops, inner)
		f.place(part, inner, c)
		inner.Blocks = f.Blocks[start:]
	}
}

// components is the state of Tarjan's algorithm.
type components struct {
	number []int // by Block.Index: unseen, a place on the stack, or 0 if done or not in the graph
	stack  []*Block
	found  [][]*Block
}

const unseen = -1

// split returns the components of blocks in topological order, ignoring edges to the first block.
// Each begins with the block by which it was entered.
func (c *components) split(blocks []*Block) [][]*Block {
	for _, b := range blocks {
		c.number[b.Index] = unseen
	}
	c.found = nil
	c.visit(blocks[0], blocks[0])
	slices.Reverse(c.found)
	return c.found
}

func (c *components) visit(b, head *Block) (low int) {
	c.stack = append(c.stack, b)
	at := len(c.stack)
	c.number[b.Index], low = at, at
	for _, s := range slices.Backward(b.Succs) {
		switch n := c.number[s.Index]; {
		case s == head || n == 0:
		case n == unseen:
			low = min(low, c.visit(s, head))
		default:
			low = min(low, n)
		}
	}
	if low == at {
		part := slices.Clone(c.stack[at-1:])
		c.stack = c.stack[:at-1]
		for _, m := range part {
			c.number[m.Index] = 0
		}
		c.found = append(c.found, part)
	}
	return low
}

func (f *Func) dominate() {
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks[1:] {
			var idom *Block
			for _, p := range b.Preds {
				if p.Idom != nil || p.Index == 0 {
					idom = commonDominator(idom, p)
				}
			}
			if idom != b.Idom {
				b.Idom, changed = idom, true
			}
		}
	}
}

func commonDominator(a, b *Block) *Block {
	for a != nil && a != b {
		if a.Index > b.Index {
			a = a.Idom
		} else {
			b = b.Idom
		}
	}
	return b
}
