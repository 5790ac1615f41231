package sim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"lanebook/interp"
)

// TestRealGPUGuide runs the guide's first cell, and finds the kernel that it quotes.
func TestRealGPUGuide(t *testing.T) {
	guide := read(t, "../docs/guides/real-gpu.md")
	o := runCell(limited(t), interp.New(), 1, block(guide, "go"))
	if want := block(guide, "cpp"); want == "" || !strings.Contains(o.stdout.String(), want) {
		t.Errorf("got\n%s%s\nwant within it\n%s", &o.stdout, &o.stderr, want)
	}
}

func TestTiledProductReadsLikeATextbook(t *testing.T) {
	o := runCell(limited(t), interp.New(), 1, `q := sim.NewQueue(sim.H100())
n := 64
a, b, c := sim.ToDevice(q, make([]float32, n*n)), sim.ToDevice(q, make([]float32, n*n)), sim.MallocDevice[float32](q, n*n)
const T = 16 // the side of a tile
e := q.NDRange(sim.Range{n, n}, sim.Range{T, T}, func(it sim.NDItem) {
	as, bs := sim.Local[[T][T]float32](it), sim.Local[[T][T]float32](it)
	ty, tx := it.LocalID(0), it.LocalID(1)
	row, col := it.GlobalID(0), it.GlobalID(1)

	var sum float32
	for k0 := 0; k0 < n; k0 += T {
		// Each work-item loads one element of each tile.
		as[ty][tx] = a[row*n+k0+tx]
		bs[ty][tx] = b[(k0+ty)*n+col]
		it.Barrier()
		for k := range T {
			sum += as[ty][k] * bs[k][tx]
		}
		it.Barrier()
	}
	c[row*n+col] = sum
}, sim.Name("matmul"))
fmt.Print(e.CUDA(), e.SYCL())`)
	const path = "testdata/matmul.golden"
	got := o.stdout.String() + o.stderr.String()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if want := read(t, path); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// TestEventsKeepNoMemory checks that the source which an event keeps does not keep its launch's USM.
func TestEventsKeepNoMemory(t *testing.T) {
	nb := interp.New()
	heap := func() (m runtime.MemStats) {
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&m)
		return m
	}
	runCell(limited(t), nb, 1, `q := sim.NewQueue(sim.H100())
func launch() *sim.Event {
	big := sim.MallocDevice[byte](q, 64<<20)
	e := q.SingleTask(func() { big[0] = 1 })
	e.Wait()
	return e
}`)
	before := heap()
	o := runCell(limited(t), nb, 2, "events := []*sim.Event{launch(), launch(), launch(), launch()}")
	grown := int64(heap().HeapAlloc) - int64(before.HeapAlloc)
	source := runCell(limited(t), nb, 3, "events[0].CUDA()")
	if o.failed || grown > 100<<20 || !strings.Contains(source.stdout.String(), "big[0] = 1;") {
		t.Errorf("the heap grew by %d bytes\n%s%s%s", grown, &o.stderr, &source.stdout, &source.stderr)
	}
}

func TestLoadedMeasurements(t *testing.T) {
	nb, dir := interp.New(), t.TempDir()
	count := 0
	run := func(code string) string {
		count++
		o := runCell(limited(t), nb, count, strings.ReplaceAll(code, "DIR", fmt.Sprintf("%q", dir)))
		return o.stdout.String() + o.stderr.String()
	}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	predicted := run(`q := sim.NewQueue(sim.H100())
launch := func(n int) *sim.Profile { return q.ParallelFor(sim.Range{n}, func(sim.Item) {}, sim.Name("<idle>")).Profile() }
fmt.Print(int(launch(256).Time))`)
	// Version 1, as the driver writes it.
	stored := `{"version":1,"name":"<idle>","global_range":[256],"device":"NVIDIA H100 80GB HBM3","model_version":1,"predicted_ns":3000,` +
		`"order_matters":false,"language":"CUDA","hardware":"NVIDIA H100 PCIe","runs":21,"median_ns":4000,"least_ns":3900,"most_ns":4100}`
	current := strings.Replace(stored, `"model_version":1`, `"model_version":`+run("fmt.Print(sim.H100().ModelVersion)"), 1)
	write("measured-cuda.json", "\ufeff"+stored+"\r\n")
	write("t4.json", strings.Replace(stored, "NVIDIA H100 PCIe", "Tesla T4", 1))
	write("stale.json", current)
	write("fresh.json", strings.Replace(current, "3000", predicted, 1))
	write("later.json", strings.Replace(stored, `"version":1`, `"version":2`, 1))
	write("cut.json", stored[:50])
	write("other.json", `{"version": 1}`)
	for code, want := range map[string]string{
		`sim.LoadMeasurements(DIR)`:                                                   "furthest off for <idle>, at -25%",
		`sim.LoadMeasurements(DIR)[0]`:                                                "measured 4 µs on NVIDIA H100 PCIe, against a modelled 3 µs (-25%)",
		`sim.LoadMeasurements(DIR + "/t4.json")[0]`:                                   "3 µs on another device",
		`sim.CompareMeasured(sim.LoadMeasurements(DIR), launch(256))`:                 "at -4",
		`sim.CompareMeasured(sim.LoadMeasurements(DIR + "/fresh.json"), launch(256))`: "at -4",
		`sim.CompareMeasured(sim.LoadMeasurements(DIR + "/stale.json"), launch(256))`: "no measurement is of the launch",
		`sim.CompareMeasured(sim.LoadMeasurements(DIR), launch(512))`:                 "no measurement is of the launch",
		`sim.LoadMeasurements(DIR + "/later.json")`:                                   "its format has version 2",
		`sim.LoadMeasurements(DIR + "/cut.json")`:                                     "cut.json: it is no measurement",
		`sim.LoadMeasurements(DIR + "/other.json")`:                                   "other.json: it is no measurement",
		`sim.LoadMeasurements(DIR + "/absent.json")`:                                  "absent.json: no such file",
	} {
		if got := run(code); !strings.Contains(got, want) {
			t.Errorf("%s: got\n%s\nwant %q", code, got, want)
		}
	}
}
