package main

// This file scores the model on the corpus. Every third family, by name, was set aside before the model was tuned.

import (
	_ "embed"
	"fmt"
	"strings"

	"golang.org/x/tools/txtar"

	"lanebook/tools/internal/measure"
)

//go:embed testdata/corpus.txtar
var corpus []byte

// A family is one program of the corpus.
type family struct {
	name, source string
	aside        bool
}

func families() (all []family) {
	archive := txtar.Parse(corpus)
	for i, file := range archive.Files {
		all = append(all, family{file.Name, string(archive.Comment) + string(file.Data), i%3 == 2})
	}
	return all
}

// run models the launches with only in their names, and exports them if there is a folder.
func (f family) run(card, folder, only string) [][]string {
	source := strings.Replace(f.source, `"H100", "", ""`, fmt.Sprintf("%q, %q, %q", card, folder, only), 1)
	lines, err := measure.Rows(f.name+".go", source)
	if err != nil {
		fatalf("%v", err)
	}
	return lines
}
