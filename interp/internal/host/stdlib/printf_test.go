package stdlib

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestDirectives(t *testing.T) {
	for format, want := range map[string]string{
		"plain, 100%%":   "",
		"%d and %-8.3f":  "d:0 f:1",
		"%*.*e":          "*:0 *:1 e:2",
		"%[2]T %[1]p %é": "T:1 p:0 é:1",
		"cut off %+":     "",
	} {
		var uses []string
		directives(format, func(_ int, verb rune, n int) { uses = append(uses, fmt.Sprintf("%c:%d", verb, n)) })
		if got := strings.Join(uses, " "); got != want {
			t.Errorf("%q: got %q, want %q", format, got, want)
		}
	}
}

func TestAllocationEstimates(t *testing.T) {
	for _, c := range []struct {
		path, name string
		args       []any
		want       int64
	}{
		{"strings", "Repeat", []any{"abc", 1000}, 3000},
		{"strings", "Join", []any{[]string{"a", "bc"}, "--"}, 7},
		{"strings", "Replace", []any{"aaaa", "a", "xyz", 2}, 6},
		{"math/rand", "Perm", []any{100}, 800},
		{"fmt", "Sprintf", []any{"%20d %.*f", []any{1, 300, 2.0}}, 320},
		{"fmt", "Sprintf", []any{"%99999999d", []any{1}}, 1_000_000},
	} {
		var args []reflect.Value
		for _, arg := range c.args {
			args = append(args, reflect.ValueOf(arg))
		}
		if got := allocationOf(c.path, c.name)(args); got != c.want {
			t.Errorf("%s.%s%v: got %d bytes, want %d", c.path, c.name, c.args, got, c.want)
		}
	}
}
