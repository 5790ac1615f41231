package textfile

import (
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for file, want := range map[string]string{
		"\ufeffé\n":              "é\n",
		"\xff\xfe\xe9\x00\n\x00": "é\n",
		"\xfe\xff\x00\xe9\x00\n": "é\n",
		"a\rb\r":                 "a\nb\n",
		"a\rb\r\n":               "a\rb\r\n",
	} {
		if got, err := Decode([]byte(file)); string(got) != want || err != nil {
			t.Errorf("Decode(%q) = %q, %v; want %q", file, got, err, want)
		}
	}
	for _, file := range []string{"a\ncaf\xe9", "a\n\x00b\x00"} {
		if _, err := Decode([]byte(file)); err == nil || !strings.HasPrefix(err.Error(), "line 2 has the byte") {
			t.Errorf("Decode(%q): got %v", file, err)
		}
	}
}
