package engine

import "lanebook/internal/ir"

// An Observer watches a launch. It gets each event once for all the lanes that take part,
// and must not keep the masks and rows that it is given. It reports a fault with [Group.Fail] or [Machine.Stop].
//
// Groups begin in order, unless a [Chooser] picks them. They overlap only where one has to wait for another.
type Observer interface {
	Begin(g *Group)
	End(g *Group)

	// Enter is called when lanes begin a block.
	Enter(g *Group, b *ir.Block, lanes Mask)

	// Access is called after lanes have accessed memory, of any space.
	Access(g *Group, a *Access)

	// Sync is called when lanes pass a fence, a collective or a pipe operation that succeeds.
	Sync(g *Group, in *ir.Instr, lanes Mask)
}

// A Splitter is an [Observer] that also hears when lanes take different ways out of a block.
type Splitter interface {
	Split(g *Group, b *ir.Block, yes, no Mask)
}

// An Access is one execution of a load, a store or an atomic operation.
type Access struct {
	Instr    *ir.Instr
	Lanes    Mask
	Pointers []uint64 // by lane; each is a valid [Pointer]
	Object   *Object  // that of all the pointers, or nil if they differ
	Effects  []Effect // by lane, if Instr may write
}

// An Effect says what one lane's write did. Its bit i is set if element i changed.
type Effect uint8

// Missed is the Effect of a compare-exchange that did not store.
const Missed Effect = 1 << 7

// Idle is an Observer that does nothing, for others to embed.
type Idle struct{}

// Begin does nothing.
func (Idle) Begin(*Group) {}

// End does nothing.
func (Idle) End(*Group) {}

// Enter does nothing.
func (Idle) Enter(*Group, *ir.Block, Mask) {}

// Access does nothing.
func (Idle) Access(*Group, *Access) {}

// Sync does nothing.
func (Idle) Sync(*Group, *ir.Instr, Mask) {}
