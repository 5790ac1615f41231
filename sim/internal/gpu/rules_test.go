package gpu

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"lanebook/sim/internal/device"
)

func h100Rules() *Rules {
	d := device.H100()
	return NewRules(&d)
}

// request returns the active lanes and their addresses, given each lane's element or -1.
func request(width int, element func(lane int) int) (lanes []uint8, addrs []uint64) {
	for lane := range maxLanes {
		if e := element(lane); e >= 0 {
			lanes, addrs = append(lanes, uint8(lane)), append(addrs, uint64(e*width))
		}
	}
	return lanes, addrs
}

func TestMeasuredPatterns(t *testing.T) {
	text, err := os.ReadFile("testdata/patterns.txt")
	if err != nil {
		t.Fatal(err)
	}
	r, rows := h100Rules(), 0
	for line := range strings.Lines(string(text)) {
		if line[0] == '#' {
			continue
		}
		var row []int
		for _, field := range strings.Fields(line) {
			n, err := strconv.Atoi(field)
			if err != nil {
				t.Fatal(err)
			}
			row = append(row, n)
		}
		width := row[0]
		lanes, addrs := request(width, func(lane int) int { return row[5+lane] })
		sectors, _ := r.Sectors(addrs, width)
		loads, _ := r.Wavefronts(lanes, addrs, width, false)
		stores, _ := r.Wavefronts(lanes, addrs, width, true)
		if got := []int{sectors, sectors, loads, stores}; !slices.Equal(got, row[1:5]) {
			t.Errorf("got %v for %s", got, line)
		}
		rows++
	}
	if rows != 368 {
		t.Errorf("read %d rows, want 368", rows)
	}
}

func TestIdeal(t *testing.T) {
	for _, c := range []struct {
		name    string
		width   int
		element func(int) int
		want    [4]int // sectors and their ideal, a load's wavefronts and their ideal
	}{
		{"consecutive", 4, func(l int) int { return l }, [4]int{4, 4, 1, 1}},
		{"reversed", 4, func(l int) int { return 31 - l }, [4]int{4, 4, 1, 1}},
		{"offset", 4, func(l int) int { return l + 1 }, [4]int{5, 4, 1, 1}},
		{"broadcast", 4, func(int) int { return 7 }, [4]int{1, 1, 1, 1}},
		{"wide broadcast", 16, func(int) int { return 7 }, [4]int{1, 1, 2, 2}},
		{"column", 4, func(l int) int { return 32 * l }, [4]int{32, 4, 32, 1}},
		{"padded column", 4, func(l int) int { return 33 * l }, [4]int{32, 4, 1, 1}},
		{"doubles", 8, func(l int) int { return l }, [4]int{8, 8, 2, 2}},
		{"no lanes", 4, func(int) int { return -1 }, [4]int{}},
	} {
		lanes, addrs := request(c.width, c.element)
		var got [4]int
		got[0], got[1] = h100Rules().Sectors(addrs, c.width)
		got[2], got[3] = h100Rules().Wavefronts(lanes, addrs, c.width, false)
		if got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

// units returns the distinct blocks of the given size that a request touches, byte by byte.
func units(addrs []uint64, width, size int) map[int]bool {
	set := map[int]bool{}
	for _, a := range addrs {
		for b := range width {
			set[(int(a)+b)/size] = true
		}
	}
	return set
}

// Any geometry, width and alignment must agree with counting bytes one at a time.
func TestAgainstPlainCount(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	d := device.H100()
	for range 3000 {
		d.SectorSize, d.LocalMemBanks, d.BankWidth = 1<<rng.IntN(9), 1<<rng.IntN(7), 1<<rng.IntN(5)
		r, width, base, stride, noise := NewRules(&d), 1+rng.IntN(24), rng.IntN(300), rng.IntN(3), 1+rng.IntN(2)*rng.IntN(999)
		off := rng.IntN(2) * rng.IntN(10)
		lanes, addrs := request(1, func(l int) int {
			if rng.IntN(10) < off {
				return -1
			}
			return base + l*stride*width + rng.IntN(noise)
		})
		before := slices.Clone(addrs)

		sectors, ideal := r.Sectors(addrs, width)
		bytes := len(units(addrs, width, 1))
		if sectors != len(units(addrs, width, d.SectorSize)) || ideal != (bytes+d.SectorSize-1)/d.SectorSize {
			t.Fatalf("%+v: %d sectors, ideally %d, for width %d at %v", r, sectors, ideal, width, addrs)
		}

		perPass := maxLanes
		for perPass > 1 && perPass*max(width, d.BankWidth) > d.LocalMemBanks*d.BankWidth {
			perPass /= 2
		}
		passes, want := map[int][]uint64{}, 0
		for i, l := range lanes {
			passes[int(l)/perPass] = append(passes[int(l)/perPass], addrs[i])
		}
		for _, pass := range passes {
			depth := make([]int, d.LocalMemBanks)
			for word := range units(pass, width, d.BankWidth) {
				depth[word%d.LocalMemBanks]++
			}
			want += slices.Max(depth)
		}
		if got, ideal := r.Wavefronts(lanes, addrs, width, true); got != want || ideal > got || ideal < len(passes) {
			t.Fatalf("%+v: %d wavefronts, ideally %d, want %d, for width %d at %v", r, got, ideal, want, width, addrs)
		}
		if !slices.Equal(addrs, before) {
			t.Fatal("the addresses were changed")
		}
	}
}

func TestNoAllocation(t *testing.T) {
	r := h100Rules()
	lanes, addrs := request(8, func(l int) int { return l * 997 % 101 })
	if n := testing.AllocsPerRun(10, func() {
		r.Sectors(addrs, 8)
		r.Wavefronts(lanes, addrs, 8, false)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkRules(b *testing.B) {
	r := h100Rules()
	for _, c := range []struct {
		name   string
		stride int
	}{{"consecutive", 1}, {"strided", 33}, {"scattered", 1597}} {
		lanes, addrs := request(4, func(l int) int { return l * c.stride % 4096 })
		b.Run("sectors/"+c.name, func(b *testing.B) {
			for b.Loop() {
				r.Sectors(addrs, 4)
			}
		})
		b.Run("wavefronts/"+c.name, func(b *testing.B) {
			for b.Loop() {
				r.Wavefronts(lanes, addrs, 4, false)
			}
		})
	}
}

func TestSort(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		addrs, base, spread := make([]uint64, r.IntN(33)), r.Uint64N(1<<36)|(1<<31-1)>>r.IntN(2), uint64(1)<<r.IntN(34)
		for i := range addrs {
			addrs[i] = base - r.Uint64N(min(base, spread))
		}
		want := slices.Sorted(slices.Values(addrs))
		if Sort(addrs); !slices.Equal(addrs, want) {
			t.Fatalf("got %x, want %x", addrs, want)
		}
	}
}
