// Gotests runs the Go toolchain's own tests through lanebook, to show how much of Go its host code gets right.
//
//	go run ./tools/gotests LANEBOOK "$(go env GOROOT)/test"
//
// LANEBOOK is the binary, and after it come any folders or files of tests.
//
// A test counts if it is a single file that begins with "// run", and needs no build tags,
// runtime, network, processes or disk. It is right if it exits with 0 within ten seconds, having printed just what its
// .out file holds, or nothing if there is none. It is refused if the first line that lanebook prints is the error
// unsupported-go. Any other outcome is wrong. Gotests lists the tests that are not right, and then the totals.
package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// leftOut matches the source of a test that needs more than a notebook offers.
var leftOut = regexp.MustCompile(`go:build|\+build|go:linkname|os\.(Remove|Create|WriteFile|Mkdir)|ioutil\.|` +
	`"(C|os/exec|os/signal|syscall|testing|(net|runtime)(/\w+)?|internal/.*)"`)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: gotests LANEBOOK FOLDER_OR_FILE...")
	}
	var total int
	count := make(map[string]int)
	for _, root := range os.Args[2:] {
		tests, err := find(root)
		if err != nil {
			log.Fatal(err)
		}
		for _, test := range tests {
			outcome, detail := run(os.Args[1], test, 10*time.Second)
			total++
			count[outcome]++
			if outcome != "right" {
				fmt.Println(outcome, test, detail)
			}
		}
	}
	fmt.Printf("of %d: %d right, %d refused, %d wrong\n", total, count["right"], count["refused"], count["wrong"])
}

// find returns the tests that count in a folder or a file. A folder named *.dir holds the parts of one larger test.
func find(root string) (tests []string, err error) {
	err = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || filepath.Ext(path) != ".go" || strings.Contains(path, ".dir/") {
			return err
		}
		source, err := os.ReadFile(path)
		if bytes.HasPrefix(source, []byte("// run\n")) && !leftOut.Match(source) {
			tests = append(tests, path)
		}
		return err
	})
	return tests, err
}

// run returns "right", "refused" or "wrong", and how the process ended if it failed.
func run(lanebook, test string, limit time.Duration) (outcome string, ended error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	// Some tests allocate until they fail, so each gets 8 GB of address space.
	script := `ulimit -v 8000000; exec "$0" run "$1"`
	got, err := exec.CommandContext(ctx, "sh", "-c", script, lanebook, test).CombinedOutput()
	want, _ := os.ReadFile(strings.TrimSuffix(test, ".go") + ".out") // without one, a test prints nothing
	firstLine, _, _ := strings.Cut(string(got), "\n")
	switch {
	case ctx.Err() != nil:
		return "wrong", ctx.Err()
	case err == nil && bytes.Equal(got, want):
		return "right", nil
	case strings.Contains(firstLine, "error[unsupported-go]"):
		return "refused", err
	}
	return "wrong", err
}
