package report

// This file shows a kernel's source with its costs beside each line.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lanebook/sim/internal/result"
)

// maxListed is how many lines of source the default view shows.
const maxListed = 10

func sectors(l result.Line) amount {
	return amount{
		l.GlobalLoads.Sectors + l.GlobalStores.Sectors + l.GlobalAtomics.Sectors,
		l.GlobalLoads.IdealSectors + l.GlobalStores.IdealSectors + l.GlobalAtomics.IdealSectors,
	}
}

func wavefronts(l result.Line) amount {
	return amount{
		l.LocalLoads.Wavefronts + l.LocalStores.Wavefronts + l.LocalAtomics.Wavefronts + l.ConstantLoads.Wavefronts,
		l.LocalLoads.IdealWavefronts + l.LocalStores.IdealWavefronts + l.LocalAtomics.IdealWavefronts + l.ConstantLoads.IdealWavefronts,
	}
}

// counted reports whether a line has a figure to stand beside it.
func counted(l result.Line) bool {
	return sectors(l).actual+wavefronts(l).actual+l.DivergentBranches > 0 || l.Share >= 0.005
}

// listings returns the source for the default view, from the first line with a figure to the last.
// If those are too many it has the costliest, and whole has all that ran, folded.
func listings(p *result.Profile, src source) (shown, whole table) {
	span := p.Lines
	for len(span) > 0 && !counted(span[0]) {
		span = span[1:]
	}
	for len(span) > 0 && !counted(span[len(span)-1]) {
		span = span[:len(span)-1]
	}
	if len(span) <= maxListed {
		return listing(span, src), table{}
	}
	order := make([]int, len(p.Lines))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := p.Lines[j], p.Lines[i]
		return cmp.Or(cmp.Compare(a.Share, b.Share), cmp.Compare(sectors(a).actual+wavefronts(a).actual, sectors(b).actual+wavefronts(b).actual),
			cmp.Compare(a.Instructions, b.Instructions))
	})
	var lines []result.Line
	for _, i := range slices.Sorted(slices.Values(order[:maxListed])) {
		lines = append(lines, p.Lines[i])
	}
	shown, whole = listing(lines, src), listing(p.Lines, src)
	shown.columns[1].name = fmt.Sprintf("Source: the %d costliest of %d lines", maxListed, len(p.Lines))
	whole.title, whole.folded = "Every line that ran", true
	return shown, whole
}

func listing(lines []result.Line, src source) table {
	t := table{compact: true, columns: []column{
		{name: "Line"}, {name: "Source", code: true}, {name: "Sectors", number: true}, {name: "Wavefronts", number: true},
		{name: "Diverges", number: true}, {name: "Of the limit", number: true},
	}}
	indents := map[string]int{} // the least of each file
	depth := func(l result.Line) int {
		if src == nil {
			return 0
		}
		text := strings.ReplaceAll(src(l.Pos), "    ", "\t")
		return len(text) - len(strings.TrimLeft(text, "\t"))
	}
	for _, l := range lines {
		if least, ok := indents[l.File]; !ok || depth(l) < least {
			indents[l.File] = depth(l)
		}
	}
	cost := func(n amount) string {
		return when(n.actual > 0, number(n.actual)+when(n.wasteful(), " ("+n.ratio()+")"))
	}
	for _, l := range lines {
		diverges := float64(l.DivergentBranches) / float64(max(l.Branches, 1))
		r := row{cells: []string{
			place(l.Pos), strings.Repeat("  ", min(depth(l)-indents[l.File], 4)) + src.at(l.Pos), cost(sectors(l)), cost(wavefronts(l)),
			when(diverges >= 0.005, fmt.Sprintf("%.0f%%", 100*diverges)), when(l.Share >= 0.005, fmt.Sprintf("%.0f%%", 100*l.Share)),
		}}
		for i, notable := range []bool{sectors(l).wasteful(), wavefronts(l).wasteful(), diverges >= 0.25} {
			if notable {
				r.marked = append(r.marked, 2+i)
			}
		}
		r.share = l.Share
		t.rows = append(t.rows, r)
	}
	return t
}
