package notebook

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"lanebook/internal/rich"
)

// sample is laid out as Jupyter saves it.
const sample = `{
 "cells": [
  {
   "attachments": {
    "a.png": {
     "image/png": "cG5n"
    }
   },
   "cell_type": "markdown",
   "id": "intro",
   "metadata": {},
   "source": [
    "# Café <b> & co\n",
    "text"
   ]
  },
  {
   "cell_type": "code",
   "execution_count": 3,
   "future": 12345678901234567890.10,
   "id": "cell-1",
   "metadata": {
    "tags": [
     "parameters"
    ]
   },
   "outputs": [
    {
     "output_type": "from the future"
    }
   ],
   "source": []
  },
  {
   "cell_type": "hologram",
   "id": "x",
   "metadata": {}
  }
 ],
 "extra": null,
 "metadata": {
  "kernelspec": {
   "name": "mine"
  }
 },
 "nbformat": 4,
 "nbformat_minor": 7
}
`

func parse(t *testing.T, text string) *Notebook {
	t.Helper()
	nb, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return nb
}

func compact(t *testing.T, data []byte) string {
	t.Helper()
	var b bytes.Buffer
	if err := json.Compact(&b, data); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestNothingIsLostHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"as it is":           sample,
		"byte-order mark":    "\ufeff" + sample,
		"CRLF":               strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":             utf16,
		"one line":           compact(t, []byte(sample)),
		"source as a string": strings.Replace(compact(t, []byte(sample)), `["# Café <b> & co\n","text"]`, `"# Caf\u00e9 <b> & co\ntext"`, 1),
	} {
		if got := string(parse(t, text).Bytes()); got != sample {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestIDs(t *testing.T) {
	for _, test := range []struct {
		minor, wantMinor int
		ids, want        []string // "" for none
	}{
		{4, 4, []string{"", ""}, []string{"", ""}},
		{5, 5, []string{"", "cell-1", ""}, []string{"cell-2", "cell-1", "cell-3"}},
		{2, 5, []string{"a", "a", "b c"}, []string{"a", "cell-1", "cell-2"}},
	} {
		var cells []object
		for i, id := range test.ids {
			if cells = append(cells, object{"cell_type": raw("raw"), "source": raw("")}); id != "" {
				cells[i]["id"] = raw(id)
			}
		}
		nb := parse(t, string(raw(object{"nbformat": raw(4), "nbformat_minor": raw(test.minor), "cells": raw(cells)})))
		var got []string
		for _, c := range nb.Cells {
			got = append(got, field[string](c.fields, "id"))
		}
		if minor := field[int](nb.fields, "nbformat_minor"); !slices.Equal(got, test.want) || minor != test.wantMinor {
			t.Errorf("%q in 4.%d became %q in 4.%d", test.ids, test.minor, got, minor)
		}
	}
}

func TestOutputsAndMetadataAreStored(t *testing.T) {
	nb := parse(t, sample)
	nb.setDefaults("kernelspec", map[string]string{"name": "ours", "language": "go"})
	c := nb.Cells[1]
	c.Clear()
	c.Count, c.Outputs = 1, []Output{
		{Type: Stream, Name: "stdout", Text: "a\nb"},
		{Type: Result, Count: 1, Bundle: rich.Bundle{Text: "t", Markdown: "m", PNG: []byte("png")}},
		{Type: Error, Name: "race", Text: "why"},
	}
	got := compact(t, nb.Bytes())
	for _, want := range []string{
		`"execution_count":1,"future"`,
		`"outputs":[{"name":"stdout","output_type":"stream","text":["a\n","b"]},` +
			`{"data":{"image/png":"cG5n","text/markdown":["m"],"text/plain":["t"]},"execution_count":1,"metadata":{},"output_type":"execute_result"},` +
			`{"ename":"race","evalue":"why","output_type":"error","traceback":[]}]`,
		`"kernelspec":{"language":"go","name":"mine"}`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}

// broken maps files to the cause that their error must name.
func broken() map[string]string {
	change := func(old, new string) string { return strings.Replace(sample, old, new, 1) }
	return map[string]string{
		" \n":                          "empty",
		sample[:100]:                   "truncated: it ends at line 9",
		change(` "cells"`, "<<<<<<< "): "line 2 starts an unresolved merge conflict",
		change("é", "\xe9"):            "line 13 has the byte 0xe9",
		change(`"text"`, `"text",`):    "line 15 is not valid JSON",
		"\n<!DOCTYPE html><html>":      "web page",
		"version https://git-lfs":      "Git LFS",
		"[1]":                          "no object",
		"null":                         `no "nbformat"`,
		`{"nbformat":3}`:               "nbformat 3 is not supported",
		`{"nbformat":4}`:               `no list of "cells"`,
		`{"nbformat":4,"cells":[1]}`:   "cell 1: not an object",
		`{"nbformat":4,"cells":[{}]}`:  `cell 1: no "cell_type"`,
		`{"nbformat":4,"cells":[{"cell_type":"Code"}]}`: `cell 1: its type is "Code"`,
		change(`"source": []`, `"source": [1]`):         `cell 2: "source"`,
		change(`"metadata": {}`, `"metadata": 1`):       `cell 1: "metadata" is not an object`,
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range broken() {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzNotebook checks that whatever can be read is written in a form that reads back the same.
func FuzzNotebook(f *testing.F) {
	f.Add([]byte(sample))
	for text := range broken() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		nb, err := Parse(data)
		if err != nil {
			return
		}
		nb.setDefaults("kernelspec", map[string]string{"name": "ours"})
		once := nb.Bytes()
		again := parse(t, string(once))
		if twice := again.Bytes(); !bytes.Equal(once, twice) {
			t.Fatalf("first written as\n%s\nand then as\n%s", once, twice)
		}
		if !slices.EqualFunc(nb.Cells, again.Cells, func(a, b *Cell) bool { return a.Type == b.Type && a.Source == b.Source }) {
			t.Fatalf("the cells changed in\n%s", once)
		}
	})
}
