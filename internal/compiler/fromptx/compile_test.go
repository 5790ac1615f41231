package fromptx

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"unsafe"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/ptx"
	"lanebook/internal/diag"
)

// compile compiles every kernel of a text, with a pointer for each parameter that could be one.
func compile(text string) (kernels []*ir.Kernel, fault *diag.Diagnostic) {
	m, fault := ptx.Parse("k.ptx", text)
	if fault != nil {
		return nil, fault
	}
	pointer := func(name string) *ir.Argument {
		return &ir.Argument{Param: &ir.Param{Name: name, Type: ir.Ptr}, Host: unsafe.Pointer(new(int))}
	}
	p := NewProgram(m, func(path string) string { return path })
	for _, kernel := range p.Kernels {
		l := &Launch{
			Shape:    ir.Shape{Form: ir.NDRange, Global: []int{64}, Local: []int{32}, SubGroupSize: 32, CUDA: true},
			Constant: func(s *ptx.Symbol) *ir.Data { return &ir.Data{Bytes: make([]byte, s.Size)} },
			Global:   func(s *ptx.Symbol) *ir.Argument { return pointer(s.Name) },
			Offset:   func(unsafe.Pointer) int64 { return 0 },
		}
		for i, s := range kernel.Func.Params {
			v := Value{Name: string(rune('a' + i)), Bytes: make([]byte, s.Size)}
			if s.Size == 8 {
				v.Pointers = map[int64]*ir.Argument{0: pointer(v.Name)}
			}
			l.Args = append(l.Args, v)
		}
		k, fault := p.Compile(kernel, l)
		if fault != nil {
			return nil, fault
		}
		kernels = append(kernels, k)
	}
	return kernels, nil
}

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/sample.ptx")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPointersAreFound(t *testing.T) {
	kernels, fault := compile(sample(t))
	if fault != nil {
		t.Fatal(fault)
	}
	var got []string
	for in := range kernels[0].Instrs {
		if in.Op.IsAccess() || in.Op == ir.CheckAligned {
			got = append(got, in.Op.String()+" "+in.Text)
		}
	}
	want := "load a, store tile, load tile, load a or b, check.aligned a, store a, atomic.update count"
	if strings.Join(got[:7], ", ") != want {
		t.Errorf("got %q\nwant %s\n%s", got, want, kernels[0])
	}
}

func TestTruncatedTextIsRefused(t *testing.T) {
	text := sample(t)
	body := strings.Index(text, ".entry")
	for end := body + 1; end <= strings.LastIndex(text, "}"); end++ {
		if _, fault := compile(text[:end]); fault == nil || fault.Line == 0 {
			t.Fatalf("the first %d bytes give %v", end, fault)
		}
	}
	for _, text := range []string{".version 9.0\n" + strings.Repeat(" ", ptx.MaxBytes), ".version 9.0 .entry k" + strings.Repeat("{", 1e6), "<html>"} {
		if _, fault := compile(text); fault == nil {
			t.Errorf("%.30q is accepted", text)
		}
	}
}

// TestChangedWordsCrashNothing swaps a few of the sample's words for others of them. Any fault must be a diagnostic.
func TestChangedWordsCrashNothing(t *testing.T) {
	words := regexp.MustCompile(`\.?[%\w$]+|\s+|.`).FindAllString(regexp.MustCompile(`//.*`).ReplaceAllString(sample(t), ""), -1)
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 4000 {
		changed := append([]string(nil), words...)
		for n := 1 + r.IntN(2); n > 0; {
			i, j := r.IntN(len(words)), r.IntN(len(words))
			if len(words[i]) > 1 && strings.TrimSpace(words[i]) != "" && (words[i][0] == words[j][0] || r.IntN(20) == 0) {
				changed[i], n = words[j], n-1
			}
		}
		func() {
			defer func() {
				if failure := recover(); failure != nil {
					t.Fatalf("%.300v\n%s", failure, strings.Join(changed, ""))
				}
			}()
			if _, fault := compile(strings.Join(changed, "")); fault == nil {
				accepted++
			}
		}()
	}
	if accepted < 400 {
		t.Errorf("only %d texts got through the whole compiler", accepted)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, text string) {
		if _, fault := compile(text); fault != nil && fault.Message == "" {
			t.Error("a fault has no message")
		}
	})
}
