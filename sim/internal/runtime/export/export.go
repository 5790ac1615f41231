// Package export writes launches as folders that stand alone, and runs those on real hardware.
//
// A folder has the kernels in CUDA and in SYCL, the memory that they reach as it was before and after the simulator
// ran them, and a driver that runs them, compares and times. The driver is the same for all, apart from a table.
//
//	export.go       the files of a folder
//	array.go        memory, with its pointers made portable
//	order.go        which results the order of atomics may change
//	write.go        putting a folder in place
//	measurement.go  the format of measurements, and making one
package export

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/tocpp"
	"lanebook/internal/diag"
	"lanebook/sim/internal/result"
)

var (
	//go:embed files/*.tmpl
	files embed.FS

	//go:embed files/driver.h
	driver []byte
)

// A Folder is one launch, or several that pipes join.
type Folder struct {
	Kernels []*Kernel // each after those that it depends on
	Memory
}

// A Kernel is one launch of a folder.
type Kernel struct {
	*tocpp.Launch
	Profile *result.Profile
	After   []*Kernel // the earlier ones that it depends on
}

// Dialect returns the SYCL for a kind of device.
func Dialect(kind result.DeviceKind) tocpp.Dialect {
	if kind == result.KindFPGA || kind == result.KindEmulator {
		return tocpp.FPGA
	}
	return tocpp.SYCL
}

// Name returns the names of the folder's launches, in a form that is safe in a path.
func (f *Folder) Name() string {
	const most = 60
	var names []string
	for _, k := range f.Kernels {
		names = append(names, tocpp.Identifier(cmp.Or(k.Profile.Name, "kernel")))
	}
	name := strings.Join(names, "-")
	return name[:min(len(name), most)]
}

// A page is what the templates in files are given.
type page struct {
	*Folder
	CUDA, SYCL *tocpp.File // either may be nil
	NoCUDA     string      // why
	NoSYCL     string
	FPGA       bool
	Pipes      bool
	OnCPU      bool   // a CPU can run the SYCL
	Fuses      bool   // a compiler may fuse some product with a sum
	SubGroups  bool   // the SYCL has them
	Heading    string // of a measurement
}

// Files returns the contents of the folder by their paths. It fails if neither language can say the kernels.
func (f *Folder) Files() (map[string][]byte, *diag.Diagnostic) {
	dialect := Dialect(f.Kernels[0].Profile.DeviceKind)
	pg := &page{Folder: f, FPGA: dialect == tocpp.FPGA, Heading: f.heading(), OnCPU: true}
	var launches []*tocpp.Launch
	for _, k := range f.Kernels {
		launches = append(launches, k.Launch)
		for in := range k.Kernel.Instrs {
			pg.Fuses = pg.Fuses || in.Op == ir.Mul && in.Type.Float()
			pg.Pipes = pg.Pipes || in.Op.IsPipe()
		}
		pg.OnCPU = pg.OnCPU && k.Shape.Form == ir.SingleTask
	}
	pg.OnCPU = pg.OnCPU || !pg.Pipes

	all := map[string][]byte{"driver.h": driver}
	cuda, noCUDA := tocpp.Print(tocpp.CUDA, f.address, launches...)
	sycl, noSYCL := tocpp.Print(dialect, f.address, launches...)
	if noCUDA != nil && noSYCL != nil {
		return nil, map[bool]*diag.Diagnostic{false: noCUDA, true: noSYCL}[pg.FPGA]
	}
	if pg.CUDA, pg.SYCL = cuda, sycl; cuda != nil {
		all["kernel.cu"] = []byte(cuda.Text)
	} else {
		pg.NoCUDA = diag.Cite(noCUDA.Pos) + ": " + noCUDA.Message
	}
	if sycl != nil {
		all["kernel.cpp"] = []byte(sycl.Text)
		pg.SubGroups = strings.Contains(sycl.Text, "sycl::reqd_sub_group_size")
	} else {
		pg.NoSYCL = diag.Cite(noSYCL.Pos) + ": " + noSYCL.Message
	}
	for _, a := range f.Arrays {
		if name := a.InputFile(); name != "" {
			all[name] = a.input
		}
		if name := a.OutputFile(); name != a.InputFile() {
			all[name] = a.output
		}
	}
	helpers := template.FuncMap{"quote": tocpp.Quote, "oneLine": oneLine}
	for _, t := range template.Must(template.New("").Funcs(helpers).ParseFS(files, "files/*.tmpl")).Templates() {
		var b bytes.Buffer
		if t.Name() == "" || t.Name() == "driver_fpga.h.tmpl" && !pg.FPGA {
			continue
		}
		if err := t.Execute(&b, pg); err != nil {
			panic(err)
		}
		all[strings.TrimSuffix(path.Base(t.Name()), ".tmpl")] = b.Bytes()
	}
	return all, nil
}

// oneLine returns text that cannot leave its line, or the backticks around it.
func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "'")), " ")
}

// OrderMatters reports whether some results need not agree.
func (f *Folder) OrderMatters() bool {
	return slices.ContainsFunc(f.Arrays, func(a *Array) bool { return a.Unordered })
}

// Index returns the place of a kernel in the folder.
func (f *Folder) Index(k *Kernel) int { return slices.Index(f.Kernels, k) }

// Title names the launches for a reader.
func (f *Folder) Title() string {
	var all []string
	for _, k := range f.Kernels {
		all = append(all, fmt.Sprintf("%s at %s", cmp.Or(k.Profile.Name, "the kernel"), diag.Cite(k.Launch.Launch)))
	}
	return strings.Join(all, ", ")
}
