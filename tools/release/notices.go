package main

// This file gathers others' work that goes into an archive: its licences, and ECharts.

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"lanebook/internal/version"
)

// A notice is one file of terms, and what it is for.
type notice struct {
	title string
	text  []byte
}

const preface = `lanebook's binary, and the echarts.min.js beside it, include the following work of others.

Portions of this software are copyright The FreeType Project (www.freetype.org), and are
used under the FreeType License. All rights reserved.
`

func noticeFile(notices []notice) file {
	text, rule := []byte(preface), strings.Repeat("=", 80)
	for _, n := range notices {
		if !utf8.Valid(n.text) {
			n.text, _ = charmap.ISO8859_1.NewDecoder().Bytes(n.text) // every byte has a meaning there
		}
		text = fmt.Appendf(text, "\n%s\n%s\n%[1]s\n\n%[3]s\n", rule, n.title, bytes.TrimRight(n.text, "\r\n"))
	}
	return file{name: "THIRD-PARTY-NOTICES.txt", data: text}
}

// notices returns the terms of Go, and of each module that is linked into the binary.
func (p platform) notices() ([]notice, error) {
	const format = `{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}	{{.Dir}}{{end}}{{end}}`
	out, err := p.goTool("list", "-deps", "-f", format, "./cmd/lanebook")
	if err != nil {
		return nil, err
	}
	// Some systems package Go without this file, so it comes from the copy beside Go's embedded source.
	text, err := os.ReadFile("interp/internal/symbols/data/source/LICENSE")
	if err != nil {
		return nil, err
	}
	all := []notice{{"Go: its runtime and standard library", text}}
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(out)))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		found, err := moduleNotices(module, os.DirFS(dir))
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func moduleNotices(module string, dir fs.FS) (notices []notice, err error) {
	// The last two are the terms to which FreeType's LICENSE refers, and those of the Go fonts.
	const patterns = "LICEN[CS]E* COPYING* NOTICE* PATENTS licenses/ftl.txt font/gofont/ttfs/README"
	for pattern := range strings.FieldsSeq(patterns) {
		if pattern == "NOTICE*" && len(notices) == 0 {
			return nil, fmt.Errorf("%s has no LICENSE or COPYING, so it cannot be shipped", module)
		}
		names, _ := fs.Glob(dir, pattern) // the patterns are well formed
		for _, name := range names {
			text, err := fs.ReadFile(dir, name)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", module, err)
			}
			notices = append(notices, notice{module + ": " + name, text})
		}
	}
	return notices, nil
}

// fetchECharts gets the pinned library, from the registry that npm is set to use.
func fetchECharts(temp string) (js []byte, notices []notice, err error) {
	if _, err := exec.LookPath("npm"); err != nil {
		return nil, nil, errors.New("install npm, which fetches ECharts")
	}
	cmd := exec.Command("npm", "pack", "--loglevel=error", "--prefer-offline", "--ignore-scripts",
		"echarts@"+version.ECharts, "zrender@"+version.ZRender)
	cmd.Dir = temp
	if _, err := output(cmd); err != nil {
		return nil, nil, err
	}
	for _, p := range []struct{ name, version, terms string }{
		{"echarts", version.ECharts, "LICENSE NOTICE licenses/LICENSE-d3"},
		{"zrender", version.ZRender, "LICENSE"},
	} {
		data, err := os.ReadFile(filepath.Join(temp, p.name+"-"+p.version+".tgz"))
		if err != nil {
			return nil, nil, err
		}
		files, err := readTar(data)
		if err != nil {
			return nil, nil, fmt.Errorf("the npm package %s: %w", p.name, err)
		}
		if p.name == "echarts" {
			js = files["package/dist/echarts.min.js"]
			if fmt.Sprintf("%x", sha256.Sum256(js)) != version.EChartsSHA256 {
				return nil, nil, errors.New("the ECharts that npm fetched has the wrong SHA-256")
			}
		}
		for name := range strings.FieldsSeq(p.terms) {
			if len(files["package/"+name]) == 0 {
				return nil, nil, fmt.Errorf("the npm package %s has no %s", p.name, name)
			}
			notices = append(notices, notice{p.name + " " + p.version + ": " + name, files["package/"+name]})
		}
	}
	return js, notices, nil
}
