package symbols_test

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/gcexportdata"

	"lanebook/interp/internal/symbols"
	"lanebook/sim"
)

// ownTypes returns every named type of lanebook's that the export data mentions, and package sim.
func ownTypes(t *testing.T) (all []*types.Named, simPkg *types.Package) {
	pkgs := map[string]*types.Package{}
	for _, path := range symbols.Paths() {
		if data, _ := symbols.ExportData(path); strings.HasPrefix(path, "lanebook/") {
			if _, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), pkgs, path); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(pkgs)) {
		for _, name := range pkgs[path].Scope().Names() {
			obj, isType := pkgs[path].Scope().Lookup(name).(*types.TypeName)
			if isType && !obj.IsAlias() && strings.HasPrefix(path, "lanebook/") {
				all = append(all, obj.Type().(*types.Named))
			}
		}
	}
	return all, pkgs["lanebook/sim"]
}

// TestNothingHiddenIsExported keeps the generated data from depending on what users cannot see.
func TestNothingHiddenIsExported(t *testing.T) {
	all, simPkg := ownTypes(t)
	docFiles := map[string]bool{}
	for _, named := range all {
		obj := named.Obj()
		docFiles[strings.ReplaceAll(obj.Pkg().Path(), "/", "-")+".txt"] = true
		alias := simPkg.Scope().Lookup(obj.Name())
		aliased := alias != nil && types.Unalias(alias.Type()) == named
		internal := strings.Contains(obj.Pkg().Path(), "/internal/")
		if !obj.Exported() || internal && !aliased && obj.Name() != "EChart" { // chart.FromECharts takes one
			t.Errorf("the export data has %s, which users cannot name", named)
		}
		if internal && symbols.Doc(obj.Pkg().Path(), "package") != "" {
			t.Errorf("the help has the comment of package %s", obj.Pkg().Path())
		}
		for m := range named.Methods() {
			if !m.Exported() {
				t.Errorf("the export data has %s", m.FullName())
			}
		}
	}
	written, _ := filepath.Glob("data/doc/lanebook-*")
	for _, name := range written {
		if !docFiles[filepath.Base(name)] {
			t.Errorf("%s is about a package of which users see no type", name)
		}
	}
}

// TestLayoutsAreCompiledGos checks the sizes and offsets by which kernels read the host's values.
func TestLayoutsAreCompiledGos(t *testing.T) {
	all, simPkg := ownTypes(t)
	compiled := map[types.Type]reflect.Type{}
	for _, named := range all {
		pkg := named.Obj().Pkg().Path()
		if strings.Contains(pkg, "/internal/") {
			pkg = simPkg.Path()
		}
		if r := symbols.Lookup(pkg).Types[named.Obj().Name()]; r != nil {
			compiled[named] = r
		}
	}
	compiled[simPkg.Scope().Lookup("Pipe").Type()] = reflect.TypeFor[sim.Pipe[int]]()
	compiled[simPkg.Scope().Lookup("Buffer").Type()] = reflect.TypeFor[sim.Buffer[int]]()
	for typ, r := range compiled {
		sameLayout(t, typ.String(), typ, r)
	}
}

func sameLayout(t *testing.T, name string, typ types.Type, r reflect.Type) {
	sizes := types.SizesFor("gc", "amd64")
	if sizes.Sizeof(typ) != int64(r.Size()) || sizes.Alignof(typ) != int64(r.Align()) {
		t.Errorf("%s has %d bytes aligned to %d, and %d aligned to %d when compiled",
			name, sizes.Sizeof(typ), sizes.Alignof(typ), r.Size(), r.Align())
	}
	if types.Comparable(typ) != r.Comparable() {
		t.Errorf("%s: comparable is %t, but not when compiled", name, types.Comparable(typ))
	}
	s, ok := typ.Underlying().(*types.Struct)
	if !ok {
		return
	}
	if s.NumFields() != r.NumField() {
		t.Fatalf("%s has %d fields, and %d when compiled", name, s.NumFields(), r.NumField())
	}
	for i, offset := range sizes.Offsetsof(slices.Collect(s.Fields())) {
		f := r.Field(i)
		if offset != int64(f.Offset) {
			t.Errorf("%s.%s is at %d, and at %d when compiled", name, f.Name, offset, f.Offset)
		}
		sameLayout(t, name+"."+f.Name, s.Field(i).Type(), f.Type)
	}
}

// TestEveryFieldIsDocumented wants each field that users reach to have a comment of its own: one at the end of a line
// that declares no other field, or one above it that begins with its name. Help and go doc must both show it.
func TestEveryFieldIsDocumented(t *testing.T) {
	all, _ := ownTypes(t)
	aliases := declarations(t, "lanebook/sim")
	for _, named := range all {
		path, typeName := named.Obj().Pkg().Path(), named.Obj().Name()
		s, ok := declarations(t, path)[typeName].Type.(*ast.StructType)
		if !ok {
			continue
		}
		for _, f := range s.Fields.List {
			name := types.ExprString(f.Type)
			if f.Names != nil {
				name = f.Names[0].Name
			}
			if !token.IsExported(name) {
				continue
			}
			comment := f.Comment.Text()
			if strings.HasPrefix(f.Doc.Text(), name+" ") {
				comment = f.Doc.Text()
			}
			first, _, _ := strings.Cut(comment, "\n")
			switch {
			case len(f.Names) > 1 || len(strings.Fields(comment)) < 2:
				t.Errorf("%s.%s has no comment of its own", named, name)
			case !strings.Contains(symbols.Doc(path, typeName+"."+name), first):
				t.Errorf("the help for %s.%s lacks its comment: run go generate", named, name)
			case strings.Contains(path, "/internal/") && !strings.Contains(aliases[typeName].Doc.Text(), first):
				t.Errorf("the comment of sim.%s lacks that of %s: run go generate", typeName, name)
			}
		}
	}
}

// declarations parses the types of one of lanebook's packages, each with its doc comment.
func declarations(t *testing.T, path string) map[string]*ast.TypeSpec {
	specs := map[string]*ast.TypeSpec{}
	names, _ := filepath.Glob(filepath.Join("../../..", strings.TrimPrefix(path, "lanebook/"), "*.go"))
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.TYPE {
				for _, spec := range group.Specs {
					spec := spec.(*ast.TypeSpec)
					if spec.Doc == nil {
						spec.Doc = group.Doc
					}
					specs[spec.Name.Name] = spec
				}
			}
		}
	}
	return specs
}
