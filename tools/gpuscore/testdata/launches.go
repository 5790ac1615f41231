//go:build ignore

// The launches that were timed on an H100, as lanebook runs them. Each prints one line of figures.
// The values of floats change no count and no time, so they are all the same.
package main

import (
	"fmt"
	"strconv"
	"strings"

	"lanebook/sim"
	"lanebook/sim/cuda"
)

// The scoring command sets these: which launches are sampled ("none", "long" or "all"), and a part of the names of those that run.
// With the path of kernels.cu as source, the kernels are that file's.
const sampled, only, source = "none", "", ""

type item = sim.NDItem

var q = sim.NewQueue(sim.H100(), sim.InOrder())

// A launch has its ranges in CUDA's order, x first.
type launch struct {
	name        string
	grid, block []int
	local       int  // bytes of local memory that it asks for and does not use
	long        bool // it takes seconds, and all its groups do the same
}

func (l launch) run(prepare func() func(item)) {
	global, local, groups := sim.Range{}, sim.Range{}, 1
	for i := len(l.grid) - 1; i >= 0; i-- {
		global, local, groups = append(global, l.grid[i]*l.block[i]), append(local, l.block[i]), groups*l.grid[i]
	}
	name := fmt.Sprint(l.name, " ", groups)
	for _, n := range l.block {
		name += fmt.Sprint("x", n)
	}
	if l.local > 0 {
		name += fmt.Sprint(" local=", l.local)
	}
	if !strings.Contains(name, only) {
		return
	}
	options := []sim.Option{sim.LargeLocalMemory()}
	if sampled == "all" || sampled == "long" && l.long {
		options = append(options, sim.Sampled())
	}
	var p *sim.Profile
	if source == "" {
		p = q.NDRange(global, local, prepare(), options...).Profile()
	} else {
		p = l.inCUDA(options).Profile()
	}
	fmt.Printf("%s\t%.3f\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%.2f\t%v\t%s\n", name, float64(p.Time)/1000,
		p.GlobalLoads.Requests, p.GlobalLoads.Sectors, p.GlobalStores.Requests, p.GlobalStores.Sectors,
		p.Levels.L2.Read/32, p.Levels.DRAM.Read, p.Work.Instructions, p.Registers, 100*p.Waves.AchievedOccupancy,
		p.Sampled && p.SampledGroups < p.Groups, p.Bottleneck)
}

var module *cuda.Module

// inCUDA launches the kernel that l is named for, with the arguments in its name.
func (l launch) inCUDA(options []sim.Option) *sim.Event {
	if module == nil {
		module = cuda.Load(source)
	}
	words, given := strings.Fields(l.name), map[string]int{}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		given[key], _ = strconv.Atoi(value)
	}
	grid, block, n := append(l.grid, 1), append(l.block, 1), given["n"]
	items := grid[0] * grid[1] * block[0] * block[1]
	kernel, _, _ := strings.Cut(words[0], "<")
	family, _, _ := strings.Cut(kernel, "_")
	var args []any
	switch {
	case kernel == "vecadd":
		args = []any{floats(n), floats(n), output(n), n}
	case kernel == "copy_strided":
		n = items*given["stride"] + given["offset"]
		args = []any{floats(n), output(n), given["stride"], given["offset"]}
	case family == "copy":
		args = []any{floats(4 << 22), output(4 << 22)}
	case kernel == "gather":
		args = []any{floats(given["span"]), keys(items, uint32(given["span"])), output(items)}
	case kernel == "move_aos":
		args = []any{floats(6 * items)}
	case kernel == "move_soa":
		args = []any{floats(items), floats(items)}
	case family == "transpose", family == "stencil5":
		args = []any{floats(n * n), output(n * n), n}
	case kernel == "reduce_shuffle":
		args = []any{floats(n), floats(grid[0]), n}
	case family == "reduce":
		args = []any{floats(n), output(grid[0])}
	case family == "matmul":
		args = []any{floats(n * n), floats(n * n), output(n * n), n}
	case family == "histogram":
		args = []any{keys(n, uint32(given["span"])), filled[uint32](256, 0), n}
	case kernel == "lcg48":
		args = []any{keys(items, 1<<20), given["steps"]}
	case kernel == "fma_chain":
		args = []any{floats(2 * items), given["steps"]}
	case kernel == "diverge":
		args = []any{floats(items), given["run"], given["steps"]}
	}
	c := cuda.Config{Grid: cuda.Dim{X: grid[0], Y: grid[1]}, Block: cuda.Dim{X: block[0], Y: block[1]}, SharedBytes: l.local, Options: options}
	return module.Launch(q, "k_"+words[0], c, args...)
}

func line(groups, size int, long bool, format string, args ...any) launch {
	return launch{name: fmt.Sprintf(format, args...), grid: []int{groups}, block: []int{size}, long: long}
}

func plane(gx, gy, x, y int, long bool, format string, args ...any) launch {
	return launch{name: fmt.Sprintf(format, args...), grid: []int{gx, gy}, block: []int{x, y}, long: long}
}

func filled[T any](n int, v T) []T {
	s := sim.MallocDevice[T](q, n)
	sim.Fill(q, s, v)
	return s
}

func floats(n int) []float32 { return filled[float32](n, 0.5) }
func output(n int) []float32 { return sim.MallocDevice[float32](q, n) }

func keys(n int, span uint32) []uint32 {
	s := sim.MallocDevice[uint32](q, n)
	q.ParallelFor(sim.Range{n}, func(it sim.Item) {
		i := uint32(it.ID(0)) * 0x9E3779B1
		i = (i ^ i>>15) * 0x85EBCA77
		s[it.ID(0)] = (i ^ i>>13) % span
	})
	return s
}

func vecadd(n, size int) {
	line(n/size, size, n > 1<<20, "vecadd n=%d", n).run(func() func(item) {
		a, b, c := floats(n), floats(n), output(n)
		return func(it item) {
			if i := it.GlobalID(0); i < n {
				c[i] = a[i] + b[i]
			}
		}
	})
}

func copyStrided(stride, offset int) {
	line(8192, 256, false, "copy_strided stride=%d offset=%d", stride, offset).run(func() func(item) {
		in, out := floats(stride<<21+offset), output(stride<<21+offset)
		return func(it item) {
			i := it.GlobalID(0)*stride + offset
			out[i] = in[i]
		}
	})
}

func copyILP(ilp, local int) {
	l := line(32768/ilp, 128, true, "copy_ilp<%d>", ilp)
	l.local = local
	l.run(func() func(item) {
		in, out := floats(1<<22), output(1<<22)
		return func(it item) {
			_ = sim.LocalSlice[byte](it, local)
			size := it.LocalRange(0)
			base := it.GroupID(0)*size*sim.Const(ilp) + it.LocalID(0)
			v := make([]float32, sim.Const(ilp))
			for j := range v {
				v[j] = in[base+j*size]
			}
			for j := range v {
				out[base+j*size] = v[j]
			}
		}
	})
}

func copies() {
	for _, stride := range []int{1, 2, 4, 8, 16, 32} {
		copyStrided(stride, 0)
	}
	copyStrided(1, 1)
	copyStrided(1, 8)
	line(16384, 256, true, "copy_vec4").run(func() func(item) {
		in, out := filled(1<<22, sim.Vec4[float32]{}), sim.MallocDevice[sim.Vec4[float32]](q, 1<<22)
		return func(it item) { out[it.GlobalID(0)] = in[it.GlobalID(0)] }
	})
	for _, local := range []int{0, 56 << 10, 200 << 10} {
		copyILP(1, local)
		copyILP(8, local)
	}
	for _, span := range []int{1 << 12, 1 << 20, 1 << 26} {
		line(16384, 256, false, "gather span=%d", span).run(func() func(item) {
			in, idx, out := floats(span), keys(1<<22, uint32(span)), output(1<<22)
			return func(it item) { out[it.GlobalID(0)] = in[idx[it.GlobalID(0)]] }
		})
	}
	line(16384, 256, true, "move_aos").run(func() func(item) {
		p := filled(1<<22, particle{})
		return func(it item) { p[it.GlobalID(0)].x += p[it.GlobalID(0)].vx }
	})
	line(16384, 256, true, "move_soa").run(func() func(item) {
		x, vx := floats(1<<22), floats(1<<22)
		return func(it item) { x[it.GlobalID(0)] += vx[it.GlobalID(0)] }
	})
}

type particle struct{ x, y, z, vx, vy, vz float32 }

func transposes(n int) {
	plane(n/32, n/32, 32, 8, n > 1024, "transpose_naive n=%d", n).run(func() func(item) {
		in, out := floats(n*n), output(n*n)
		return func(it item) {
			x, y := it.GroupID(1)*32+it.LocalID(1), it.GroupID(0)*32+it.LocalID(0)
			for j := 0; j < 32; j += 8 {
				out[x*n+y+j] = in[(y+j)*n+x]
			}
		}
	})
	for _, pitch := range []int{32, 33} {
		plane(n/32, n/32, 32, 8, n > 1024, "transpose_tiled<%d> n=%d", pitch, n).run(func() func(item) {
			in, out := floats(n*n), output(n*n)
			return func(it item) {
				pitch := sim.Const(pitch)
				tile := sim.LocalSlice[float32](it, 32*pitch)
				tx, ty := it.LocalID(1), it.LocalID(0)
				x, y := it.GroupID(1)*32+tx, it.GroupID(0)*32+ty
				for j := 0; j < 32; j += 8 {
					tile[(ty+j)*pitch+tx] = in[(y+j)*n+x]
				}
				it.Barrier()
				x, y = it.GroupID(0)*32+tx, it.GroupID(1)*32+ty
				for j := 0; j < 32; j += 8 {
					out[(y+j)*n+x] = tile[tx*pitch+ty+j]
				}
			}
		})
	}
}

func reductions(n int) {
	tree := func(name string, sum func(it item, s *[256]float32, t int)) {
		line(n/256, 256, n > 1<<20, "reduce_%s n=%d", name, n).run(func() func(item) {
			in, out := floats(n), output(n/256)
			return func(it item) {
				s, t := sim.Local[[256]float32](it), it.LocalID(0)
				s[t] = in[it.GlobalID(0)]
				it.Barrier()
				if sum(it, s, t); t == 0 {
					out[it.GroupID(0)] = s[0]
				}
			}
		})
	}
	tree("modulo", func(it item, s *[256]float32, t int) {
		for d := 1; d < it.LocalRange(0); d *= 2 {
			if t%(2*d) == 0 {
				s[t] += s[t+d]
			}
			it.Barrier()
		}
	})
	tree("strided", func(it item, s *[256]float32, t int) {
		for d := 1; d < it.LocalRange(0); d *= 2 {
			if i := 2 * d * t; i < it.LocalRange(0) {
				s[i] += s[i+d]
			}
			it.Barrier()
		}
	})
	tree("sequential", func(it item, s *[256]float32, t int) {
		for d := it.LocalRange(0) / 2; d > 0; d /= 2 {
			if t < d {
				s[t] += s[t+d]
			}
			it.Barrier()
		}
	})
	line(1024, 256, n > 1<<20, "reduce_shuffle n=%d", n).run(func() func(item) {
		in, out := floats(n), output(1024)
		return func(it item) {
			s, t := sim.Local[[8]float32](it), it.LocalID(0)
			var v float32
			for i := it.GlobalID(0); i < n; i += it.GlobalRange(0) {
				v += in[i]
			}
			for d := 16; d > 0; d /= 2 {
				v += sim.ShiftLeft(it.SubGroup(), v, d)
			}
			if t%32 == 0 {
				s[t/32] = v
			}
			it.Barrier()
			if t == 0 {
				for w := 1; w < 8; w++ {
					v += s[w]
				}
				out[it.GroupID(0)] = v
			}
		}
	})
}

func products(n int) {
	for _, coalesced := range []bool{false, true} {
		plane(n/32, n/32, 32, 32, true, "matmul_naive<%v> n=%d", coalesced, n).run(func() func(item) {
			a, b, c := floats(n*n), floats(n*n), output(n*n)
			return func(it item) {
				row, col := it.GlobalID(1), it.GlobalID(0)
				if sim.Const(coalesced) {
					row, col = col, row
				}
				var sum float32
				for k := 0; k < n; k++ {
					sum += a[row*n+k] * b[k*n+col]
				}
				c[row*n+col] = sum
			}
		})
	}
	for _, size := range []int{16, 32} {
		plane(n/size, n/size, size, size, true, "matmul_tiled<%d> n=%d", size, n).run(func() func(item) {
			a, b, c := floats(n*n), floats(n*n), output(n*n)
			return func(it item) {
				t := sim.Const(size)
				ta := sim.LocalSlice[float32](it, t*t)
				tb := sim.LocalSlice[float32](it, t*t)
				tx, ty := it.LocalID(1), it.LocalID(0)
				row, col := it.GroupID(0)*t+ty, it.GroupID(1)*t+tx
				var sum float32
				for k0 := 0; k0 < n; k0 += t {
					ta[ty*t+tx] = a[row*n+k0+tx]
					tb[ty*t+tx] = b[(k0+ty)*n+col]
					it.Barrier()
					for k := range t {
						sum += ta[ty*t+k] * tb[k*t+tx]
					}
					it.Barrier()
				}
				c[row*n+col] = sum
			}
		})
	}
	plane(n/64, n/64, 16, 16, true, "matmul_registers n=%d", n).run(func() func(item) {
		a, b, c := floats(n*n), floats(n*n), output(n*n)
		return func(it item) {
			ta, tb := sim.Local[[64][16]float32](it), sim.Local[[16][64]float32](it)
			tx, ty, row, col := it.LocalID(1), it.LocalID(0), it.GroupID(0)*64, it.GroupID(1)*64
			var sum [4][4]float32
			for k0 := 0; k0 < n; k0 += 16 {
				for j := range 4 {
					ta[ty+16*j][tx] = a[(row+ty+16*j)*n+k0+tx]
					tb[ty][tx+16*j] = b[(k0+ty)*n+col+tx+16*j]
				}
				it.Barrier()
				for k := range 16 {
					for i := range 4 {
						for j := range 4 {
							sum[i][j] += ta[ty+16*i][k] * tb[k][tx+16*j]
						}
					}
				}
				it.Barrier()
			}
			for i := range 4 {
				for j := range 4 {
					c[(row+ty+16*i)*n+col+tx+16*j] = sum[i][j]
				}
			}
		}
	})
}

func stencil(n, width, height int) {
	plane(n/width, n/height, width, height, false, "stencil5 n=%d", n).run(func() func(item) {
		in, out := floats(n*n), output(n*n)
		return func(it item) {
			if x, y := it.GlobalID(1), it.GlobalID(0); x > 0 && y > 0 && x < n-1 && y < n-1 {
				i := y*n + x
				out[i] = 0.2 * (in[i] + in[i-1] + in[i+1] + in[i-n] + in[i+n])
			}
		}
	})
}

func histograms(n int, span uint32) {
	var shared []uint32
	input := func() []uint32 {
		if shared == nil {
			shared = keys(n, span)
		}
		return shared
	}
	line(1024, 256, true, "histogram_global n=%d span=%d", n, span).run(func() func(item) {
		keys, bins := input(), filled[uint32](256, 0)
		return func(it item) {
			for i := it.GlobalID(0); i < n; i += it.GlobalRange(0) {
				sim.AtomicAdd(&bins[keys[i]], 1)
			}
		}
	})
	line(1024, 256, true, "histogram_local n=%d span=%d", n, span).run(func() func(item) {
		keys, bins := input(), filled[uint32](256, 0)
		return func(it item) {
			s, t := sim.Local[[256]uint32](it), it.LocalID(0)
			s[t] = 0
			it.Barrier()
			for i := it.GlobalID(0); i < n; i += it.GlobalRange(0) {
				sim.AtomicAdd(&s[keys[i]], 1, sim.GroupScope)
			}
			it.Barrier()
			sim.AtomicAdd(&bins[t], s[t])
		}
	})
}

func fmaChain[F sim.Float](name string, groups, steps int) {
	line(groups, 1024, true, "fma_chain<%s> steps=%d", name, steps).run(func() func(item) {
		x := filled[F](groups*1024, 0.5)
		return func(it item) {
			v := x[it.GlobalID(0)]
			for range steps {
				v = v*0.999 + 0.001
			}
			x[it.GlobalID(0)] = v
		}
	})
}

func arithmetic() {
	for _, steps := range []int{5, 500} {
		line(4096, 256, true, "lcg48 steps=%d", steps).run(func() func(item) {
			x := filled[uint32](1<<20, 7)
			return func(it item) {
				s := uint64(x[it.GlobalID(0)])<<16 + 0x330E
				for range steps {
					s = (0x5DEECE66D*s + 0xB) % (1 << 48)
				}
				x[it.GlobalID(0)] = uint32(s>>17) & 0x7FFFFFFF
			}
		})
	}
	for _, groups := range []int{1, 132, 133, 4096} {
		fmaChain[float32]("float", groups, 2048)
	}
	fmaChain[float64]("double", 1024, 2048)
	for _, run := range []int{1, 32} {
		steps := 512
		line(4096, 256, true, "diverge run=%d steps=%d", run, steps).run(func() func(item) {
			x := floats(1 << 20)
			return func(it item) {
				v := x[it.GlobalID(0)]
				if it.LocalID(0)/run%2 != 0 {
					for range steps {
						v = v*0.999 + 0.001
					}
				} else {
					for range steps {
						v = v * v * 0.5
					}
				}
				x[it.GlobalID(0)] = v
			}
		})
	}
}

func main() {
	nothing := func() func(item) { return func(item) {} }
	line(1, 32, false, "empty").run(nothing)
	line(65536, 256, false, "empty").run(nothing)
	for _, n := range []int{1 << 16, 1 << 20, 1 << 22, 1 << 24} {
		vecadd(n, 256)
	}
	for _, size := range []int{32, 64, 128, 1024} {
		vecadd(1<<22, size)
	}
	copies()
	transposes(1024)
	transposes(4096)
	reductions(1 << 20)
	reductions(1 << 24)
	products(256)
	products(1024)
	stencil(2048, 32, 8)
	stencil(2048, 8, 32)
	stencil(2048, 1, 256)
	histograms(1<<22, 4)
	histograms(1<<22, 256)
	arithmetic()
}
