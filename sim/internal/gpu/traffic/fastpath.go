package traffic

// This file has a fast path for the commonest scattered write: words within a few kilobytes, as in a histogram.
// A line is then a bit for each of its 32 words, and nothing needs sorting. It must agree with measureSectors.

import (
	"math/bits"
	"slices"

	"lanebook/sim/internal/gpu/cache"
)

// The fast path is taken only on a device whose sectors have this size.
const (
	wordBytes   = 4
	sectorWords = 8
	lineWords   = cache.LineSectors * sectorWords
	bitmapLines = 64
)

// A wordBitmap is the scratch space of measure. Its words and repeats are zero between calls.
type wordBitmap struct {
	words   [bitmapLines]uint32
	repeats [bitmapLines * lineWords]uint8
	masks   [1 << sectorWords]uint32 // of a sector, for each set of its words
}

func newWordBitmap() *wordBitmap {
	t := new(wordBitmap)
	for words := 1; words < len(t.masks); words++ {
		t.masks[words] = t.masks[words&(words-1)] | 0xF<<(4*bits.TrailingZeros(uint(words)))
	}
	return t
}

// measure sets the lines and the sectors of s for a write of words.
// An offset plus bias is an address within the bitmap.
func (t *wordBitmap) measure(s *shape, offsets []uint64, bias uint64, aggregated bool) {
	var used, repeated uint64 // lines, and lanes
	for i, offset := range offsets {
		word := (offset + bias) / wordBytes
		line, bit := word/lineWords%bitmapLines, uint32(1)<<(word%lineWords)
		if t.words[line]&bit != 0 {
			repeated |= 1 << (i & 63)
		}
		t.words[line] |= bit
		used |= 1 << line
	}
	n := bits.OnesCount64(used)
	clear(s.lines[min(n, len(s.lines)):]) // as measureSectors expects
	lines, sectors := slices.Grow(s.lines[:0], n)[:n], 0
	for i, rest := 0, used; rest != 0; i, rest = i+1, rest&(rest-1) {
		line := bits.TrailingZeros64(rest) % bitmapLines
		words := t.words[line]
		// A byte for each sector, which is 1 if it has any word.
		some := (words | (words&0x7F7F7F7F + 0x7F7F7F7F)) >> 7 & 0x01010101
		p := &lines[i]
		p.Line, p.Last, p.Sectors = uint64(line), false, uint8(some*0x01020408>>24)
		p.Mask = [...]uint32{
			t.masks[uint8(words)], t.masks[uint8(words>>8)], t.masks[uint8(words>>16)], t.masks[words>>24],
		}
		p.Depth = [...]uint8{uint8(some), uint8(some >> 8), uint8(some >> 16), uint8(some >> 24)}
		t.words[line] = 0
		sectors += bits.OnesCount32(some)
	}
	for rest := repeated; rest != 0 && !aggregated; rest &= rest - 1 {
		word := (offsets[bits.TrailingZeros64(rest)] + bias) / wordBytes
		t.repeats[word]++
		depth := &lines[bits.OnesCount64(used&(1<<(word/lineWords)-1))].Depth[word/sectorWords%cache.LineSectors]
		*depth = max(*depth, t.repeats[word]+1)
	}
	for rest := repeated; rest != 0; rest &= rest - 1 {
		t.repeats[(offsets[bits.TrailingZeros64(rest)]+bias)/wordBytes] = 0
	}
	lines[n-1].Last = true
	s.lines, s.cost = lines, sectors
	s.ideal = (len(offsets) - bits.OnesCount64(repeated) + sectorWords - 1) / sectorWords
}
