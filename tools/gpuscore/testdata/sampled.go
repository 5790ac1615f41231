//go:build ignore

// Launches that run both whole and sampled. Each prints a line of figures for either way.
package main

import (
	"fmt"
	"strings"

	"lanebook/sim"
)

// The scoring command sets these: which way the launches run ("none" for whole, or "all"), and a part of the names of those that do.
const sampled, only = "none", ""

type item = sim.NDItem

// A problem makes its data on a queue, and returns its kernel.
type problem struct {
	name          string
	global, local sim.Range
	prepare       func(q *sim.Queue) func(item)
}

func (p problem) on(devices ...sim.Device) {
	for _, d := range devices {
		name := p.name + " on " + d.Name
		if !strings.Contains(name, only) {
			continue
		}
		var options []sim.Option
		if sampled == "all" {
			options = append(options, sim.Sampled())
		}
		q := sim.NewQueue(d, sim.InOrder())
		r := q.NDRange(p.global, p.local, p.prepare(q), options...).Profile()
		fmt.Printf("%s\t%.3f\t%d\t%d\t%d\t%.2f\t%d\t%d\t%s\n", name, float64(r.Time)/1000, r.Levels.L2.Read, r.Levels.DRAM.Read, r.Work.Instructions,
			r.Waves.Count, r.SampledGroups, r.Groups, r.Bottleneck)
	}
}

func floats(q *sim.Queue, n int) []float32 {
	s := sim.MallocDevice[float32](q, n)
	sim.Fill(q, s, 0.5)
	return s
}

func scramble(i int) int {
	x := uint32(i) * 0x9E3779B1
	x = (x ^ x>>15) * 0x85EBCA77
	return int(x ^ x>>13)
}

// tiled multiplies m by k and k by n. If lower, it leaves out the tiles above the diagonal.
func tiled(m, n, k, size int, lower bool) problem {
	return problem{fmt.Sprintf("tiled<%d> %dx%dx%d lower=%v", size, m, n, k, lower), sim.Range{m, n}, sim.Range{size, size}, func(q *sim.Queue) func(item) {
		a, b, c := floats(q, m*k), floats(q, k*n), floats(q, m*n)
		return func(it item) {
			t := sim.Const(size)
			ta := sim.LocalSlice[float32](it, t*t)
			tb := sim.LocalSlice[float32](it, t*t)
			if lower && it.GroupID(1) > it.GroupID(0) {
				return
			}
			row, col, y, x, sum := it.GlobalID(0), it.GlobalID(1), it.LocalID(0), it.LocalID(1), float32(0)
			for k0 := 0; k0 < k; k0 += t {
				ta[y*t+x], tb[y*t+x] = a[row*k+k0+x], b[(k0+y)*n+col]
				it.Barrier()
				for i := range t {
					sum += ta[y*t+i] * tb[i*t+x]
				}
				it.Barrier()
			}
			c[row*n+col] = sum
		}
	}}
}

// naive multiplies two matrices. If the first is triangular, a row's loop ends at the diagonal.
func naive(n int, triangular bool) problem {
	return problem{fmt.Sprintf("naive %d triangular=%v", n, triangular), sim.Range{n, n}, sim.Range{8, 32}, func(q *sim.Queue) func(item) {
		a, b, c := floats(q, n*n), floats(q, n*n), floats(q, n*n)
		return func(it item) {
			row, col, end, sum := it.GlobalID(0), it.GlobalID(1), n, float32(0)
			if triangular {
				end = row + 1
			}
			for k := range end {
				sum += a[row*n+k] * b[k*n+col]
			}
			c[row*n+col] = sum
		}
	}}
}

// bodies has every group read the whole of one array, a tile at a time.
func bodies(n, others, size int) problem {
	return problem{fmt.Sprintf("bodies %dx%d by %d", n, others, size), sim.Range{n}, sim.Range{size}, func(q *sim.Queue) func(item) {
		x, y, out := floats(q, n), floats(q, others), floats(q, n)
		return func(it item) {
			tile := sim.LocalSlice[float32](it, size)
			mine, sum := x[it.GlobalID(0)], float32(0)
			for j := 0; j < others; j += size {
				tile[it.LocalID(0)] = y[j+it.LocalID(0)]
				it.Barrier()
				for k := range 8 {
					sum += mine * tile[k]
				}
				it.Barrier()
			}
			out[it.GlobalID(0)] = sum
		}
	}}
}

// matvec has a column of the matrix for each work-item, and a vector that all share.
func matvec(rows, cols int) problem {
	return problem{fmt.Sprintf("matvec %dx%d", rows, cols), sim.Range{cols}, sim.Range{64}, func(q *sim.Queue) func(item) {
		a, x, y := floats(q, rows*cols), floats(q, rows), floats(q, cols)
		return func(it item) {
			i, sum := it.GlobalID(0), float32(0)
			for k := range rows {
				sum += a[k*cols+i] * x[k]
			}
			y[i] = sum
		}
	}}
}

// prefix sums all that lies before each work-item, so each group works longer than the last.
func prefix(n, step int) problem {
	return problem{fmt.Sprintf("prefix %d by %d", n, step), sim.Range{n}, sim.Range{64}, func(q *sim.Queue) func(item) {
		in, out := floats(q, n), floats(q, n)
		return func(it item) {
			sum := float32(0)
			for j := it.GlobalID(0); j >= 0; j -= step {
				sum += in[j]
			}
			out[it.GlobalID(0)] = sum
		}
	}}
}

// guarded works on only the first part of its range.
func guarded(n, used int) problem {
	return problem{fmt.Sprintf("guarded %d of %d", used, n), sim.Range{n}, sim.Range{256}, func(q *sim.Queue) func(item) {
		a, b := floats(q, used), floats(q, used)
		return func(it item) {
			if i := it.GlobalID(0); i < used {
				v := a[i]
				for range 16 {
					v = v*v + 0.25
				}
				b[i] = v
			}
		}
	}}
}

// escape iterates for longest in the middle of the picture, and not at its corners.
func escape(n, most int) problem {
	return problem{fmt.Sprintf("escape %d up to %d", n, most), sim.Range{n, n}, sim.Range{16, 16}, func(q *sim.Queue) func(item) {
		out := sim.MallocDevice[int32](q, n*n)
		return func(it item) {
			cx, cy := 3*float32(it.GlobalID(1))/float32(n)-2, 3*float32(it.GlobalID(0))/float32(n)-1.5
			x, y, i := cx, cy, 0
			for ; i < most && x*x+y*y < 4; i++ {
				x, y = x*x-y*y+cx, 2*x*y+cy
			}
			out[it.GlobalID(0)*n+it.GlobalID(1)] = int32(i)
		}
	}}
}

// chase follows a chain of loads through a table that all groups share.
func chase(n, table, steps int) problem {
	return problem{fmt.Sprintf("chase %d through %d for %d", n, table, steps), sim.Range{n}, sim.Range{64}, func(q *sim.Queue) func(item) {
		in, out := floats(q, table), floats(q, n)
		return func(it item) {
			at, sum := it.GlobalID(0)/32, float32(0)
			for range steps {
				at = scramble(at + int(sum) + 1)
				sum += in[at%(table/32)*32+it.LocalID(0)%32]
			}
			out[it.GlobalID(0)] = sum
		}
	}}
}

// blur has a window that overlaps its neighbours', and weights that all share.
func blur(n, width int) problem {
	return problem{fmt.Sprintf("blur %d by %d", n, width), sim.Range{n, n}, sim.Range{16, 16}, func(q *sim.Queue) func(item) {
		in, w, out := floats(q, (n+width)*(n+width)), floats(q, width*width), floats(q, n*n)
		return func(it item) {
			y, x, sum := it.GlobalID(0), it.GlobalID(1), float32(0)
			for i := range width {
				for j := range width {
					sum += in[(y+i)*(n+width)+x+j] * w[i*width+j]
				}
			}
			out[y*n+x] = sum
		}
	}}
}

func cube(n int) problem {
	return problem{fmt.Sprint("cube ", n), sim.Range{n, n, n}, sim.Range{2, 4, 32}, func(q *sim.Queue) func(item) {
		in, out := floats(q, n*n*n), floats(q, n*n*n)
		return func(it item) {
			z, y, x := it.GlobalID(0), it.GlobalID(1), it.GlobalID(2)
			if i := (z*n+y)*n + x; min(x, y, z) > 0 && max(x, y, z) < n-1 {
				out[i] = in[i-1] + in[i+1] + in[i-n] + in[i+n] + in[i-n*n] + in[i+n*n]
			}
		}
	}}
}

// lookup reads a table at random, which earlier groups on its compute unit may have left in L1.
func lookup(n, table int) problem {
	return problem{fmt.Sprintf("lookup %d in %d", n, table), sim.Range{n}, sim.Range{256}, func(q *sim.Queue) func(item) {
		in, out := floats(q, table), floats(q, n)
		return func(it item) {
			sum := float32(0)
			for j := range 4 {
				sum += in[scramble(4*it.GlobalID(0)+j)%table]
			}
			out[it.GlobalID(0)] = sum
		}
	}}
}

// periodic has one group in every few do most of the work.
func periodic(n, period int) problem {
	return problem{fmt.Sprintf("periodic %d every %d", n, period), sim.Range{n}, sim.Range{128}, func(q *sim.Queue) func(item) {
		a := floats(q, n)
		return func(it item) {
			v, steps := a[it.GlobalID(0)], 4
			if it.GroupID(0)%period == 1 {
				steps = 128
			}
			for range steps {
				v = sim.Sqrt(v) + 0.25
			}
			a[it.GlobalID(0)] = v
		}
	}}
}

func main() {
	h, a, t := sim.H100(), sim.A100(), sim.T4()
	tiled(256, 256, 256, 16, false).on(h, a, t)
	tiled(384, 384, 128, 16, false).on(h, a, t)
	tiled(128, 128, 2048, 16, false).on(h, t)
	tiled(256, 256, 256, 8, false).on(h, t)
	tiled(768, 768, 64, 16, false).on(h, t)
	tiled(64, 2048, 128, 16, false).on(h, t)
	tiled(512, 512, 128, 16, true).on(h, t)
	tiled(320, 320, 512, 16, true).on(h, t)
	naive(256, false).on(h, t)
	naive(384, true).on(h, t)
	bodies(8192, 32768, 64).on(h, t)
	bodies(1<<18, 1024, 64).on(h, t)
	bodies(1<<20, 256, 128).on(h, t)
	matvec(1024, 16384).on(h, t)
	matvec(64, 1<<18).on(h, t)
	prefix(16384, 8).on(h, t)
	prefix(1<<18, 2048).on(h, t)
	guarded(1<<22, 1<<21).on(h, t)
	guarded(1<<24, 1<<19).on(h, t)
	escape(512, 256).on(h, t)
	escape(1024, 64).on(h, t)
	escape(256, 1024).on(h, t)
	chase(16384, 1<<16, 512).on(h, t)
	chase(16384, 1<<22, 512).on(h, t)
	chase(1<<19, 1<<20, 16).on(h, t)
	blur(256, 15).on(h, t)
	blur(1024, 3).on(h, t)
	cube(160).on(h, t)
	lookup(1<<21, 1<<12).on(h, t)
	lookup(1<<21, 1<<15).on(h, t)
	periodic(1<<20, 4).on(h, t)
}
