package export

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWriteLosesNothing(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "new", "launch")
	put := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	step := func(files map[string][]byte, fault string, want map[string]string) {
		t.Helper()
		if err := Write(dir, files); (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Fatalf("got %v, want %q", err, fault)
		}
		for name, text := range want {
			if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != text {
				t.Errorf("%s has %q, want %q", name, got, text)
			}
		}
		if beside, _ := os.ReadDir(filepath.Dir(dir)); len(beside) != 1 {
			t.Errorf("left %v", beside)
		}
	}
	first := map[string][]byte{"kernel.cu": []byte("1"), "data/a.in": []byte("a")}
	second := map[string][]byte{"kernel.cu": []byte("2"), "data/b.in": []byte("b")}
	step(first, "", map[string]string{"kernel.cu": "1", "data/a.in": "a"})
	put("measured-cuda.json", "mine")
	put("data/notes", "too")
	step(second, "", map[string]string{"kernel.cu": "2", "data/a.in": "", "measured-cuda.json": "mine", "data/notes": "too"})
	_ = os.Remove(filepath.Join(dir, "kernel.cu"))
	step(second, "", map[string]string{"kernel.cu": "2"})
	put("kernel.cu", "edited")
	step(first, "kernel.cu has been edited", map[string]string{"kernel.cu": "edited", "data/b.in": "b"})
	put(manifestName, "{}")
	step(first, "holds other files", map[string]string{"kernel.cu": "edited"})
}
