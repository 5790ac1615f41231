package module

// This file runs nvcc: once to make PTX, and once more to hear what its assembler, ptxas, would make of that.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lanebook/internal/binding"
	"lanebook/internal/compiler/fromptx"
	"lanebook/internal/compiler/ptx"
	"lanebook/internal/diag"
	"lanebook/internal/toolchain"
)

// The names by which nvcc knows a module's own text, and the line that makes an instance of a template.
const (
	mainFile     = "lanebook.cu"
	instanceFile = "lanebook-instance.cu"
	instanceName = "lanebook_instance" // a variable that points to the instance
)

// restrictedPatience is how long nvcc may take in the restricted mode.
const restrictedPatience = time.Minute

// nvcc runs the compiler for a compute capability, unless the flags name another, and returns what it printed.
func (m *Module) nvcc(capability int, args ...string) (string, error) {
	ctx := m.host.Context()
	if m.host.Restricted {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, restrictedPatience)
		defer cancel()
	}
	if !slices.ContainsFunc(m.flags, regexp.MustCompile(`^(-arch|--gpu-architecture|-gencode|--generate-code)\b`).MatchString) {
		args = append(args, fmt.Sprint("-arch=sm_", capability))
	}
	cmd := toolchain.Command(ctx, toolchain.CUDA().Path(), append(args, m.flags...)...)
	out, err := cmd.CombinedOutput()
	switch {
	case m.host.Context().Err() != nil:
		panic(binding.Interrupted{})
	case ctx.Err() != nil:
		panic(diag.Errorf(diag.Pos{}, diag.Budget, "nvcc has taken more than %v", restrictedPatience).Help("make the source simpler"))
	}
	return string(out), err
}

// inFolder writes a file in a new folder, and calls f with its path.
func inFolder(name, text string, f func(path string)) {
	dir, err := os.MkdirTemp("", "lanebook-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
	}
	if err != nil {
		panic(diag.Errorf(diag.Pos{}, diag.Unsupported, "cannot write the source for nvcc: %v", err))
	}
	f(filepath.Join(dir, name))
}

// compile returns the PTX of the module, and the files of the user's that it includes.
func (m *Module) compile(t target) (text string, includes []string) {
	if toolchain.CUDA().Path() == "" {
		stale := ""
		if m.keep != "" {
			stale = "; " + m.keep + " does not hold its PTX for this device"
		}
		panic(diag.Errorf(diag.Pos{}, diag.Unsupported, "%s is CUDA C++, which takes nvcc, and that is not on the PATH%s", m.Name, stale).
			Help("install it with: %s\n  It needs no GPU. On macOS, load a .ptx file that was made elsewhere with nvcc -ptx -lineinfo",
				toolchain.CUDA().Install))
	}
	m.host.Charge()
	source := fmt.Sprintf("#line 1 %q\n%s\n", mainFile, m.text)
	if t.instance != "" {
		source += fmt.Sprintf("\n#line 1 %q\n__device__ void *%s = (void *)%s;\n", instanceFile, instanceName, t.instance)
	}
	inFolder(mainFile, source, func(path string) {
		out, err := m.nvcc(t.capability, "-ptx", "-lineinfo", "-I", m.dir, "-MMD", "-MF", path+".d", "-o", path+".ptx", path)
		if err != nil {
			panic(m.compileError(out, err))
		}
		data, err := os.ReadFile(path + ".ptx")
		if err != nil {
			panic(diag.Errorf(diag.Pos{}, diag.Compile, "nvcc has made no PTX with the flags %q", m.flags).Help("give only flags such as -I and -D"))
		}
		if len(data) > ptx.MaxBytes {
			panic(ptx.TooLarge(m.Name, int64(len(data))))
		}
		text = fileLine.ReplaceAllStringFunc(string(data), func(line string) string {
			part := fileLine.FindStringSubmatch(line)
			file, _ := strconv.Unquote(part[2])
			return part[1] + strconv.Quote(portable(file))
		})
		rule, _ := os.ReadFile(path + ".d")
		for _, file := range regexp.MustCompile(`(?:\\ |\S)+`).FindAllString(string(rule), -1) {
			file = strings.ReplaceAll(file, `\ `, " ")
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && !fromptx.IsLibrary(file) && !strings.HasPrefix(file, path) {
				includes = append(includes, portable(file))
			}
		}
	})
	return text, includes
}

var fileLine = regexp.MustCompile(`(?m)^(\s*\.file\s+\d+\s+)(".*")`)

// portable returns the path of a source without what is particular to this machine.
func portable(path string) string {
	switch base := filepath.Base(path); {
	case base == mainFile:
		return base
	case fromptx.IsLibrary(path):
		return "/usr/include/" + base
	}
	if dir, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		if within, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(within) {
			return within
		}
	}
	return filepath.Clean(path)
}

// message matches an error of nvcc's own or of the host compiler's preprocessor, and a step to an instance of a template.
var message = regexp.MustCompile(`(?m)^(.+?)(?:\((\d+)\)|:(\d+):(\d+)): (?:fatal |catastrophic )?error(?: #[\w-]+)?: (.*)(?:\n  (.*)\n  (\s*)\^)?` +
	`|instantiation of (".*") at line (\d+)(?: of (.*))?`)

// maxErrors is how many of nvcc's errors are shown.
const maxErrors = 5

// compileError returns nvcc's first error, with the next as notes.
func (m *Module) compileError(out string, err error) *diag.Diagnostic {
	var d *diag.Diagnostic
	for _, part := range message.FindAllStringSubmatch(out, maxErrors) {
		at, text := diag.Pos{File: part[1], Column: 1}, part[5]
		at.Line, _ = strconv.Atoi(part[2] + part[3] + part[9])
		switch {
		case part[8] != "":
			at.File, text = mainFile, "in the instance "+part[8]
			if part[10] != "" {
				at.File = strings.TrimSpace(part[10])
			}
		case part[4] != "":
			at.Column, _ = strconv.Atoi(part[4])
		case part[6] != "" && filepath.Base(at.File) == mainFile: // it quotes the line with its spaces changed
			at.Column = column(m.text, at.Line, part[6][:min(len(part[6]), len(part[7]))])
		}
		if filepath.Base(at.File) == instanceFile {
			at = diag.Pos{}
		} else {
			at.File = m.cite(portable(at.File))
		}
		switch {
		case d == nil:
			d = diag.Errorf(at, diag.Compile, "%s", text)
			if strings.Contains(text, "requires separate compilation") {
				d = diag.Errorf(at, diag.Unsupported, "the simulator does not have device launches (%s)", text).Help("launch from the host")
			}
		case at.File != "":
			d.Note(at, "%s", text)
		}
	}
	if d == nil {
		lines := strings.Split(strings.TrimSpace(out), "\n")
		return diag.Errorf(diag.Pos{}, diag.Compile, "nvcc fails on %s (%v): %s", m.Name, err, strings.Join(lines[:min(len(lines), maxErrors)], "\n  "))
	}
	return d
}

// column returns the column of what follows a prefix in a line, if they differ only in their spaces; otherwise 1.
func column(text string, number int, prefix string) int {
	lines := strings.Split(text, "\n")
	if number < 1 || number > len(lines) {
		return 1
	}
	rest := lines[number-1]
	for _, word := range strings.Fields(prefix) {
		var ok bool
		if rest, ok = strings.CutPrefix(strings.TrimLeft(rest, " \t"), word); !ok {
			return 1
		}
	}
	return len(lines[number-1]) - len(strings.TrimLeft(rest, " \t")) + 1
}

// assemble returns what ptxas says of some PTX, or "" if it is not there. Its errors count only if the PTX is its own.
func (m *Module) assemble(text string, capability int, own bool) (report string) {
	if toolchain.CUDA().Path() == "" {
		return ""
	}
	inFolder("lanebook.ptx", text, func(path string) {
		out, _ := m.nvcc(capability, "-cubin", "-Xptxas", "-v", "-o", path+".cubin", path)
		for line := range strings.Lines(out) {
			if found := reportLine.FindString(line); found != "" && (own || !strings.HasPrefix(found, "error")) {
				report += found + "\n"
			}
		}
	})
	return report
}

var reportLine = regexp.MustCompile(`Function properties for \S+|\d+ bytes stack frame.*|Used \d+ registers|error +: .*`)

// A Usage is what ptxas gives a kernel's thread.
type Usage struct{ Registers, StackBytes, SpillStores, SpillLoads int }

func readReport(report string) (all map[string]Usage, refusal string) {
	all = make(map[string]Usage)
	var name string
	var u Usage
	for line := range strings.Lines(report) {
		// Each line is of one of these forms, and the others leave it alone.
		_, _ = fmt.Sscanf(line, "Function properties for %s", &name)
		_, _ = fmt.Sscanf(line, "%d bytes stack frame, %d bytes spill stores, %d bytes spill loads", &u.StackBytes, &u.SpillStores, &u.SpillLoads)
		if _, err := fmt.Sscanf(line, "Used %d registers", &u.Registers); err == nil {
			all[name] = u
		}
		if _, cause, _ := strings.Cut(line, ": "); strings.HasPrefix(line, "error") && refusal == "" {
			refusal = strings.TrimSpace(cause)
		}
	}
	return all, refusal
}
