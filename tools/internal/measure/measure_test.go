package measure

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestRows(t *testing.T) {
	rows, err := Rows("a.go", `package main; import "fmt"; func main() { fmt.Print("a b\t1\nc\t\n") }`)
	if got := fmt.Sprintf("%q", rows); err != nil || got != `[["a b" "1"] ["c" ""]]` {
		t.Errorf("got %s, %v", got, err)
	}
	_, err = Rows("a.go", `package main; func main() { panic("no") }`)
	if err == nil || !strings.Contains(err.Error(), "a.go:1") {
		t.Errorf("got %v", err)
	}
}

func TestMedian(t *testing.T) {
	odd, even, none := Median([]float64{9, 1, 2}), Median([]float64{9, 1, 2, 3}), Median(nil)
	if odd != 2 || even != 2.5 || !math.IsNaN(none) {
		t.Errorf("got %v, %v and %v", odd, even, none)
	}
}
