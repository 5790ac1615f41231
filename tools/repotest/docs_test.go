package repotest

// This file checks what the manual refers to: its links, their anchors, and the paths that it names in code.

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// A page is what a Markdown file offers and refers to.
type page struct {
	anchors, links []string
	code           []string // spans in backquotes, and blocks of shell commands
}

func readPage(t *testing.T, tree fs.FS, name string) page {
	var p page
	source := []byte(read(t, tree, name))
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	err := ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Heading: // the anchor is made as GitHub makes it
			title := punctuation.ReplaceAllString(string(n.Lines().Value(source)), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(strings.ToLower(title), " ", "-"))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Text:
			if n.Parent().Kind() == ast.KindCodeSpan {
				p.code = append(p.code, string(n.Value(source)))
			}
		case *ast.FencedCodeBlock:
			if string(n.Language(source)) == "sh" {
				p.code = append(p.code, string(n.Lines().Value(source)))
			}
		}
		return ast.WalkContinue, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func exists(tree fs.FS, pattern string) bool {
	matches, _ := fs.Glob(tree, path.Clean(pattern)) // a malformed pattern matches nothing
	return len(matches) > 0
}

// brokenReferences returns a line for each thing that a page refers to and the tree lacks.
// A word in code is taken for a path if it begins with one of the repository's top folders and a slash.
func brokenReferences(t *testing.T, tree fs.FS, name string) []string {
	var problems []string
	p := readPage(t, tree, name)
	for _, link := range p.links {
		if strings.Contains(link, "://") {
			continue
		}
		file, anchor, _ := strings.Cut(link, "#")
		target := name
		if file != "" {
			target = path.Join(path.Dir(name), file)
		}
		if !exists(tree, target) || anchor != "" && !slices.Contains(readPage(t, tree, target).anchors, anchor) {
			problems = append(problems, fmt.Sprintf("%s: the link to %s is broken", name, link))
		}
	}
	const top = "cmd|docs|e2e|internal|interp|jupyter|notebooks|sim|tools"
	pathWord := regexp.MustCompile(`(?:^|\s)(?:\./)?((?:` + top + `)/[\w./*-]*)`)
	for _, m := range pathWord.FindAllStringSubmatch(strings.Join(p.code, "\n"), -1) {
		if !exists(tree, strings.TrimSuffix(m[1], "...")) {
			problems = append(problems, fmt.Sprintf("%s: there is no %s", name, m[1]))
		}
	}
	return problems
}

func TestManual(t *testing.T) {
	tree := os.DirFS(root)
	index := readPage(t, tree, "docs/README.md")
	for _, name := range files(t, tree, ".md") {
		if name != "README.md" && !within(name, "docs") {
			continue
		}
		for _, problem := range brokenReferences(t, tree, name) {
			t.Error(problem)
		}
		inPart := within(name, "docs/guides", "docs/reference", "docs/internals")
		if inPart && !slices.Contains(index.links, strings.TrimPrefix(name, "docs/")) {
			t.Errorf("docs/README.md has no link to %s", name)
		}
	}
}

// Comments, messages and notebooks name pages too.
func TestPagesNamedElsewhere(t *testing.T) {
	tree := os.DirFS(root)
	pageName := regexp.MustCompile(`[\s(\x60/]docs/[\w/-]+\.md`)
	for _, name := range slices.Concat(files(t, tree, ".go"), files(t, tree, ".ipynb"), files(t, tree, ".sh")) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		for _, match := range pageName.FindAllString(read(t, tree, name), -1) {
			if !exists(tree, match[1:]) {
				t.Errorf("%s: there is no %s", name, match[1:])
			}
		}
	}
}

func TestBrokenReferencesAreFound(t *testing.T) {
	tree := fstest.MapFS{
		"sim/a.go":  {},
		"docs/b.md": {Data: []byte("# What `Computed` proves\n```sh\n# no heading\n```\n")},
		"docs/a.md": {Data: []byte("[1](b.md#what-computed-proves) [2](b.md#no-heading) [3](c.md)\n" +
			"[4](#top) [5](https://a.b)\n" +
			"`sim/a.go`, `sim/*.go`, `sim/b.go`, `math/rand`\n```sh\ngo test ./sim/... ./tools/x\n```\n")},
	}
	const want = `docs/a.md: the link to b.md#no-heading is broken
docs/a.md: the link to c.md is broken
docs/a.md: the link to #top is broken
docs/a.md: there is no sim/b.go
docs/a.md: there is no tools/x`
	if got := strings.Join(brokenReferences(t, tree, "docs/a.md"), "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
