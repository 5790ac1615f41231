package native

// This file lays matrices out over the registers of a sub-group, and loads and stores them.
//
// A matrix is cut into tiles, which are numbered down its columns first. Each lane holds a few adjacent elements of
// each tile: lane l has part l%4 of line l/4. The lines are rows, but in the right factor of a product they are columns.
// That is the layout of PTX's mma, and the one that wmma has on the A100 and the H100.

import (
	"fmt"

	"lanebook/internal/compiler/ir"
)

// An Element is the type of a matrix's elements, by its name in PTX.
type Element string

// Bits returns the size of e, or 0 if no tensor core of ours takes it.
func (e Element) Bits() int {
	return map[Element]int{"s8": 8, "u8": 8, "f16": 16, "bf16": 16, "tf32": 32, "f32": 32, "s32": 32, "f64": 64}[e]
}

// Register returns the type of the registers that hold e. Narrow elements are packed.
func (e Element) Register() ir.Type {
	switch e {
	case "f32":
		return ir.F32
	case "f64":
		return ir.F64
	}
	return ir.I32
}

// packed returns how many elements a register holds.
func (e Element) packed() int { return max(1, 32/e.Bits()) }

// A Use is a matrix's place in the product A × B + C.
type Use uint8

// The uses.
const (
	A Use = iota
	B
	Accumulator
)

// A Fragment describes a matrix that a sub-group holds.
type Fragment struct {
	Use        Use
	Rows, Cols int
	Element    Element
}

// Registers returns how many each lane needs.
func (f Fragment) Registers() int { return f.Rows * f.Cols / ir.WarpSize / f.Element.packed() }

// adjacent returns how many elements of each tile a lane holds.
func (f Fragment) adjacent() int {
	if f.Use == Accumulator {
		return 2
	}
	return f.Element.packed()
}

// Place returns where a lane's element number i is in the matrix.
func (f Fragment) Place(lane, i int) (row, col int) {
	n := f.adjacent()
	tile, line, along := i/n, lane/4, lane%4*n+i%n
	if f.Use == B {
		down := f.Rows / (4 * n)
		return tile%down*4*n + along, tile/down*8 + line
	}
	down := f.Rows / 8
	return tile%down*8 + line, tile/down*4*n + along
}

// A Memory is a matrix in memory.
type Memory struct {
	Stride      *ir.Instr // in elements, as an I64
	ColumnMajor bool

	// Load and Store move adjacent values at the element with an index.
	Load  func(index *ir.Instr, t ir.Type, n int) []*ir.Instr
	Store func(index *ir.Instr, values ...*ir.Instr)
}

// index returns the index of the element in a row and a column.
func (m Memory) index(b *ir.Builder, row, col *ir.Instr) *ir.Instr {
	if m.ColumnMajor {
		row, col = col, row
	}
	return b.Op(ir.Add, b.Op(ir.Mul, row, m.Stride), col)
}

// indexOf returns the index in m of the lane's element number i.
func (f Fragment) indexOf(b *ir.Builder, m Memory, i int) *ir.Instr {
	lane := Lane(b)
	row, col := b.Op(ir.Shr, lane, b.Int(2)), b.Op(ir.Mul, b.Op(ir.And, lane, b.Int(3)), b.Int(int64(f.adjacent())))
	if f.Use == B {
		row, col = col, row
	}
	top, left := f.Place(0, i)
	return b.Op(ir.Add, m.index(b, row, col), m.index(b, b.Int(int64(top)), b.Int(int64(left))))
}

// inLine reports whether the elements that a lane has of a tile are adjacent in m.
func (f Fragment) inLine(m Memory) bool { return (f.Use == B) == m.ColumnMajor }

// Load emits a load of the matrix by the whole sub-group, and returns a lane's registers.
func (f Fragment) Load(b *ir.Builder, m Memory) (registers []*ir.Instr) {
	Meet(b, b.Const(ir.U32, AllLanes), false)
	e, t := f.Element, f.Element.Register()
	packed := e.packed()
	for len(registers) < f.Registers() {
		i := len(registers) * packed
		switch {
		case e.Bits() == 16 && f.Use != Accumulator:
			registers = append(registers, f.loadTiles(b, m, len(registers))...)
		case f.inLine(m):
			registers = append(registers, m.Load(f.indexOf(b, m, i), t, f.adjacent()/packed)...)
		case packed == 1:
			registers = append(registers, m.Load(f.indexOf(b, m, i), t, 1)...)
		default:
			word := b.Const(t, 0)
			for j := range packed {
				x := b.Convert(t, m.Load(f.indexOf(b, m, i+j), e.unsigned(), 1)[0])
				word = b.Op(ir.Or, word, b.Op(ir.Shl, x, b.Int(int64(j*e.Bits()))))
			}
			registers = append(registers, word)
		}
	}
	return registers
}

// unsigned returns the type in which one narrow element moves.
func (e Element) unsigned() ir.Type { return map[int]ir.Type{8: ir.U8, 16: ir.U16}[e.Bits()] }

// loadTiles loads up to four tiles of 16-bit elements, from the given one on.
func (f Fragment) loadTiles(b *ir.Builder, m Memory, first int) []*ir.Instr {
	lane, down := Lane(b), b.Int(int64(f.Rows/8))
	tile, line := b.Op(ir.Add, b.Op(ir.Shr, lane, b.Int(3)), b.Int(int64(first))), b.Op(ir.And, lane, b.Int(7))
	row, col := b.Op(ir.Mul, b.Op(ir.Rem, tile, down), b.Int(8)), b.Op(ir.Mul, b.Op(ir.Div, tile, down), b.Int(8))
	index := b.Op(ir.Add, m.index(b, row, col), b.Op(ir.Mul, line, m.Stride))
	return LoadTiles(b, min(4, f.Registers()-first), !f.inLine(m), func() []*ir.Instr { return m.Load(index, ir.I32, 4) })
}

// LoadTiles emits PTX's ldmatrix, for n tiles of 8 by 8 elements of 16 bits. Each of the first 8n lanes loads one line,
// as four words, and all get their parts. The whole sub-group must have met.
func LoadTiles(b *ir.Builder, n int, transpose bool, load func() []*ir.Instr) []*ir.Instr {
	var line []*ir.Instr
	if zero := b.Const(ir.I32, 0); n < 4 {
		line = b.If(b.Op(ir.Lt, Lane(b), b.Int(int64(8*n))), []*ir.Instr{zero, zero, zero, zero}, load)
		Meet(b, b.Const(ir.U32, AllLanes), false)
	} else {
		line = load()
	}
	spread := func(w *ir.Warp) {
		for tile, out := range w.Out {
			for lane := range ir.WarpSize {
				g, t := lane/4, lane%4
				if !transpose {
					out[lane] = w.In[t][8*tile+g]
					continue
				}
				words, shift := w.In[g/2][8*tile+2*t:], 16*(g%2)
				out[lane] = words[0]>>shift&0xffff | words[1]>>shift&0xffff<<16
			}
		}
	}
	r := &ir.Routine{Name: fmt.Sprint("ldmatrix.", transpose), Work: ir.NoWork, Exchange: spread, Whole: true}
	return b.Across(r, ir.I32, n, line...)
}

// Store emits a store of an accumulator by the whole sub-group.
func (f Fragment) Store(b *ir.Builder, m Memory, registers []*ir.Instr) {
	Meet(b, b.Const(ir.U32, AllLanes), false)
	packed := f.Element.packed()
	for i := 0; i < len(registers)*packed; i++ {
		x := registers[i/packed]
		switch {
		case f.inLine(m) && i%2 == 0:
			m.Store(f.indexOf(b, m, i), registers[i/packed:][:2/packed]...)
		case f.inLine(m):
		case packed == 1:
			m.Store(f.indexOf(b, m, i), x)
		default:
			m.Store(f.indexOf(b, m, i), b.Convert(ir.U16, b.Op(ir.Shr, x, b.Int(int64(i%2*16)))))
		}
	}
}
