package atomicfile

import (
	"io"
	"os"
	"strings"
	"testing"
)

func TestWrite(t *testing.T) {
	t.Chdir(t.TempDir())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(Write("file", []byte("old"), 0o600))
	must(os.Symlink("file", "link"))
	reader, err := os.Open("file")
	must(err)
	defer reader.Close()
	must(Write("link", []byte("new"), 0o666))

	if data, _ := io.ReadAll(reader); string(data) != "old" {
		t.Errorf("the old file was written over: it holds %q", data)
	}
	info, err := os.Stat("file")
	must(err)
	if data, _ := os.ReadFile("file"); string(data) != "new" || info.Mode() != 0o600 {
		t.Errorf("the file holds %q with mode %v", data, info.Mode())
	}

	must(os.Mkdir("folder", 0o777))
	for _, path := range []string{"folder", "absent/file"} {
		if err := Write(path, nil, 0o666); err == nil || !strings.HasPrefix(err.Error(), "write "+path+": ") {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 3 {
		t.Errorf("left behind: %v", entries)
	}
}
