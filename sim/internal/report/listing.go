package report

// This file shows a kernel's source with its costs beside each line.

import (
	"cmp"
	"fmt"
	"strings"

	"lanebook/sim/internal/result"
)

// maxListed is how many lines of source the default view shows.
const maxListed = 10

// leastShare is the smallest share that does not round to 0%.
const leastShare = 0.005

func sectors(l result.Line) (n amount) {
	for _, t := range []result.GlobalTraffic{l.GlobalLoads, l.GlobalStores, l.GlobalAtomics} {
		n.add(t.Sectors, t.IdealSectors)
	}
	return n
}

func wavefronts(l result.Line) (n amount) {
	for _, t := range []result.LocalTraffic{l.LocalLoads, l.LocalStores, l.LocalAtomics, l.ConstantLoads} {
		n.add(t.Wavefronts, t.IdealWavefronts)
	}
	return n
}

func memoryCost(l result.Line) int64 { return sectors(l).actual + wavefronts(l).actual }

// counted reports whether a line has a figure to stand beside it.
func counted(l result.Line) bool {
	return memoryCost(l)+l.DivergentBranches > 0 || l.Share >= leastShare
}

// listings returns the source for the default view, from the first line with a figure to the last.
// If those are too many it has the costliest, and whole has all that ran, folded.
func listings(p *result.Profile, src Source) (shown, whole table) {
	span := p.Lines
	for len(span) > 0 && !counted(span[0]) {
		span = span[1:]
	}
	for len(span) > 0 && !counted(span[len(span)-1]) {
		span = span[:len(span)-1]
	}
	if len(span) <= maxListed {
		return listing(span, src), whole
	}
	costliest := greatest(p.Lines, maxListed, func(a, b result.Line) int {
		return cmp.Or(
			cmp.Compare(a.Share, b.Share),
			cmp.Compare(memoryCost(a), memoryCost(b)),
			cmp.Compare(a.Instructions, b.Instructions))
	})
	shown, whole = listing(costliest, src), listing(p.Lines, src)
	shown.columns[1].name = fmt.Sprintf("Source: the %d costliest of %d lines", maxListed, len(p.Lines))
	whole.title, whole.folded = "Every line that ran", true
	return shown, whole
}

// listing sets each line as far in as it stands beyond the least indented line of its file, up to four levels.
func listing(lines []result.Line, src Source) table {
	t := table{compact: true, columns: []column{
		{"Line", words}, {"Source", code},
		{"Sectors", numbers}, {"Wavefronts", numbers}, {"Diverges", numbers}, {"Of the limit", numbers},
	}}
	depth := func(l result.Line) int {
		text := strings.ReplaceAll(src(l.Pos), "    ", "\t")
		return len(text) - len(strings.TrimLeft(text, "\t"))
	}
	leastDepth := map[string]int{}
	for _, l := range lines {
		if least, ok := leastDepth[l.File]; !ok || depth(l) < least {
			leastDepth[l.File] = depth(l)
		}
	}
	cost := func(n amount) string {
		return when(n.actual > 0, number(n.actual)+when(n.wasteful(), " ("+n.ratio()+")"))
	}
	share := func(s float64) string { return when(s >= leastShare, wholePercent(s)) }
	for _, l := range lines {
		text := strings.Repeat("  ", min(depth(l)-leastDepth[l.File], 4)) + src.at(l.Pos)
		diverges := float64(l.DivergentBranches) / float64(max(l.Branches, 1))
		row := t.add(place(l.Pos), text, cost(sectors(l)), cost(wavefronts(l)), share(diverges), share(l.Share))
		row.markIf(sectors(l).wasteful(), 2)
		row.markIf(wavefronts(l).wasteful(), 3)
		row.markIf(diverges >= 0.25, 4)
		row.share = l.Share
	}
	return t
}
