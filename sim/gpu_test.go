package sim_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"lanebook/interp"
	"lanebook/sim"
)

// cells returns a function that runs the next cell of a new notebook, and returns what it prints.
func cells(t testing.TB) func(format string, args ...any) string {
	nb, count := interp.New(), 0
	return func(format string, args ...any) string {
		t.Helper()
		count++
		o := runCell(limited(t), nb, count, fmt.Sprintf(format, args...))
		if o.failed {
			t.Fatal(o.stderr.String())
		}
		return o.stdout.String()
	}
}

// TestMeasuredPatterns launches one sub-group for each access that Nsight Compute counted.
func TestMeasuredPatterns(t *testing.T) {
	cell := cells(t)
	cell(`q := sim.NewQueue(sim.H100())
func pattern[T any](index ...int) {
	n := slices.Max(index) + 1
	at, in, out := sim.ToDevice(q, index), sim.ToDevice(q, make([]T, n)), sim.ToDevice(q, make([]T, n))
	p := q.NDRange(sim.Range{32}, sim.Range{32}, func(it sim.NDItem) {
		s, i := sim.LocalSlice[T](it, n), at[it.LocalID(0)]
		if i >= 0 {
			s[i] = in[i]
		}
		it.Barrier()
		if i >= 0 {
			out[i] = s[i]
		}
	}, sim.LargeLocalMemory()).Profile()
	const indices = 8 // the sectors of at
	fmt.Println(p.GlobalLoads.Sectors-indices, p.GlobalStores.Sectors, p.LocalLoads.Wavefronts, p.LocalStores.Wavefronts)
}`)
	types := map[string]string{"1": "uint8", "2": "uint16", "4": "float32", "8": "sim.Vec2[float32]", "16": "sim.Vec4[float32]"}
	var calls strings.Builder
	var rows []string
	for line := range strings.Lines(read(t, "internal/gpu/testdata/patterns.txt")) {
		if f := strings.Fields(strings.ReplaceAll(line, ":", "")); line[0] != '#' {
			fmt.Fprintf(&calls, "pattern[%s](%s)\n", types[f[0]], strings.Join(f[5:], ", "))
			rows = append(rows, strings.Join(f, " "))
		}
	}
	got := strings.Split(strings.TrimSpace(cell("%s", &calls)), "\n")
	if len(rows) != 368 || len(got) != len(rows) {
		t.Fatalf("%d launches for %d rows, want 368", len(got), len(rows))
	}
	for i, row := range rows {
		if _, want, _ := strings.Cut(row, " "); !strings.HasPrefix(want, got[i]+" ") {
			t.Errorf("%s: got %s", row, got[i])
		}
	}
}

// BenchmarkSampledMatmul profiles products of 4096 by 4096 matrices, the kernel's compilation included.
func BenchmarkSampledMatmul(b *testing.B) {
	cell := cells(b)
	cell(`const n = 4096
q := sim.NewQueue(sim.H100())
a, b, c := sim.MallocDevice[float32](q, n*n), sim.MallocDevice[float32](q, n*n), sim.MallocDevice[float32](q, n*n)
sim.Fill(q, a, 1).Wait()
sim.Fill(q, b, 2).Wait()
func naive(size int) func(sim.NDItem) {
	return func(it sim.NDItem) {
		row, col, sum := it.GlobalID(0), it.GlobalID(1), float32(0)
		for k := range n {
			sum += a[row*n+k] * b[k*n+col]
		}
		c[row*n+col] = sum
	}
}
func tiled(size int) func(sim.NDItem) {
	return func(it sim.NDItem) {
		t := sim.Const(size)
		ta := sim.LocalSlice[float32](it, t*t)
		tb := sim.LocalSlice[float32](it, t*t)
		row, col, y, x, sum := it.GlobalID(0), it.GlobalID(1), it.LocalID(0), it.LocalID(1), float32(0)
		for k0 := 0; k0 < n; k0 += t {
			ta[y*t+x], tb[y*t+x] = a[row*n+k0+x], b[(k0+y)*n+col]
			it.Barrier()
			for k := range t {
				sum += ta[y*t+k] * tb[k*t+x]
			}
			it.Barrier()
		}
		c[row*n+col] = sum
	}
}`)
	for _, kernel := range []string{"naive", "tiled"} {
		for _, size := range []int{16, 32} {
			b.Run(fmt.Sprint(kernel, size), func(b *testing.B) {
				for b.Loop() {
					cell("q.NDRange(sim.Range{n, n}, sim.Range{%[2]d, %[2]d}, %[1]s(%[2]d), sim.Sampled()).Wait()", kernel, size)
				}
			})
		}
	}
}

// Whatever number a user puts in a field of a GPU, it is refused or a launch gets a sane profile.
func TestChangedGPU(t *testing.T) {
	cell := cells(t)
	cell(`func try(change string, d sim.Device) {
	trace := sim.Record(func() {
		q := sim.NewQueue(d)
		a, sum := sim.ToDevice(q, make([]float64, 1024)), sim.ToDevice(q, []float64{0})
		p := q.NDRange(sim.Range{192}, sim.Range{64}, func(it sim.NDItem) {
			s, i := sim.Local[[256]float64](it), it.LocalID(0)
			s[3*i] = sim.Sqrt(a[5*it.GlobalID(0)])
			if it.Barrier(); i%%3 == 0 {
				sim.AtomicAdd(&sum[0], s[i])
			}
			a[5*it.GlobalID(0)] = 1
		}).Profile()
		if w := p.Waves; p.Time < 0 || !(w.AchievedOccupancy > 0 && w.Tail >= 0) || p.Levels.DRAM.Read <= 0 || p.Work.Atomics != 66 {
			fmt.Printf("%%s: %%+v\n", change, p)
		}
	})
	for _, fault := range trace.Diagnostics {
		if fault.Code != sim.CodeNotPortable && fault.Code != sim.CodeUnsupported && fault.Code != sim.CodeInvalidRange && fault.Code != sim.CodeOutOfMemory && fault.Code != sim.CodeLocalMemorySize {
			fmt.Println(change, fault.Message)
		}
	}
}`)
	var changes strings.Builder
	for f := range reflect.TypeFor[sim.Device]().Fields() {
		if kind := f.Type.Kind(); kind == reflect.Int || kind == reflect.Int64 {
			fmt.Fprintf(&changes, "for _, v := range []%[2]s{0, 1, 3, 256, 1 << 20, 1 << 36} { d := h; d.%[1]s = v; try(fmt.Sprint(%[1]q, v), d) }\n",
				f.Name, strings.Replace(f.Type.String(), "device.", "sim.", 1))
		}
	}
	if got := cell("h := sim.H100()\n%s", &changes); got != "" {
		t.Error(got)
	}
}
