package traffic

// This file has a short cut for the commonest scattered write: words within a few kilobytes, as in a histogram.
// A line is then a bit for each of its 32 words, and nothing needs sorting. It must agree with measure.

import (
	"math/bits"
	"slices"

	"lanebook/sim/internal/gpu/cache"
)

const (
	wordBytes   = 4
	sectorWords = 8
	lineWords   = cache.LineSectors * sectorWords
	nearLines   = 64
)

// A tallySheet is the scratch space of measureNear. Its lines and repeats are zero between calls.
type tallySheet struct {
	lines   [nearLines]uint32
	repeats [nearLines * lineWords]uint8
	parts   [1 << sectorWords]uint32 // of a sector, for each set of its words
}

func newTallySheet() *tallySheet {
	t := new(tallySheet)
	for words := 1; words < len(t.parts); words++ {
		t.parts[words] = t.parts[words&(words-1)] | 0xF<<(4*bits.TrailingZeros(uint(words)))
	}
	return t
}

// measureNear sets the pieces and the sectors of s for a write of words. An offset plus bias is an address within nearLines.
func (t *tallySheet) measureNear(s *shape, offsets []uint64, bias uint64, combined bool) {
	var used, repeated uint64 // lines, and lanes
	for i, offset := range offsets {
		word := (offset + bias) / wordBytes
		line, bit := word/lineWords%nearLines, uint32(1)<<(word%lineWords)
		if t.lines[line]&bit != 0 {
			repeated |= 1 << (i & 63)
		}
		t.lines[line] |= bit
		used |= 1 << line
	}
	n := bits.OnesCount64(used)
	clear(s.pieces[min(n, len(s.pieces)):]) // as cut expects
	pieces, sectors := slices.Grow(s.pieces[:0], n)[:n], 0
	for i, rest := 0, used; rest != 0; i, rest = i+1, rest&(rest-1) {
		line := bits.TrailingZeros64(rest) % nearLines
		words := t.lines[line]
		some := (words | (words&0x7F7F7F7F + 0x7F7F7F7F)) >> 7 & 0x01010101 // a byte for each sector: 1 if it has any word
		p := &pieces[i]
		p.Line, p.Last, p.Sectors = uint64(line), false, uint8(some*0x01020408>>24)
		p.Parts = [...]uint32{t.parts[uint8(words)], t.parts[uint8(words>>8)], t.parts[uint8(words>>16)], t.parts[words>>24]}
		p.Depth = [...]uint8{uint8(some), uint8(some >> 8), uint8(some >> 16), uint8(some >> 24)}
		t.lines[line], sectors = 0, sectors+bits.OnesCount32(some)
	}
	for rest := repeated; rest != 0 && !combined; rest &= rest - 1 {
		word := (offsets[bits.TrailingZeros64(rest)] + bias) / wordBytes
		t.repeats[word]++
		depth := &pieces[bits.OnesCount64(used&(1<<(word/lineWords)-1))].Depth[word/sectorWords%cache.LineSectors]
		*depth = max(*depth, t.repeats[word]+1)
	}
	for rest := repeated; rest != 0; rest &= rest - 1 {
		t.repeats[(offsets[bits.TrailingZeros64(rest)]+bias)/wordBytes] = 0
	}
	pieces[n-1].Last = true
	s.pieces, s.cost, s.ideal = pieces, sectors, (len(offsets)-bits.OnesCount64(repeated)+sectorWords-1)/sectorWords
}
