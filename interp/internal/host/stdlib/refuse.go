package stdlib

import (
	"go/types"
	"slices"
	"strings"

	"lanebook/internal/diag"
)

// The functions and methods that work, of the packages in which most would not.
const (
	reflectFuncs = "DeepEqual TypeOf"
	typeMethods  = "Align Bits ChanDir Comparable Elem Field FieldAlign IsVariadic Key Kind Len Name NumField NumIn NumOut PkgPath Size String"
	runtimeFuncs = "GC GOMAXPROCS Goexit Gosched KeepAlive NumCPU ReadMemStats Version"
)

// Refuse returns the error for a use of obj, if it is a part of a compiled package that would not work as in compiled Go.
func (l *Library) Refuse(at diag.Pos, obj types.Object) *diag.Diagnostic {
	fn, ok := obj.(*types.Func)
	if !ok || fn.Pkg() == nil {
		return nil
	}
	path, name, recv := fn.Pkg().Path(), fn.Name(), ""
	if r := fn.Signature().Recv(); r != nil {
		recv = member(types.TypeString(r.Type(), nil))
	}
	among := func(names string) bool { return slices.Contains(strings.Fields(names), name) }
	refuse := func(remedy string) *diag.Diagnostic {
		full := strings.Join(slices.DeleteFunc([]string{fn.Pkg().Name(), recv, name}, func(s string) bool { return s == "" }), ".")
		return diag.Errorf(at, diag.UnsupportedGo, "host code does not support %s", full).Help("%s", remedy)
	}
	switch {
	case path == SimPath && name == "NewRuntime":
		return diag.Errorf(at, diag.Compile, "undefined: sim.NewRuntime")
	case path == "reflect" && (recv == "" && !among(reflectFuncs) || recv == "Type" && !among(typeMethods) || recv == "Value"):
		return refuse("use a type switch, a generic function, or fmt with %T; reflect.TypeOf and reflect.DeepEqual work")
	case path == "runtime" && recv == "" && !among(runtimeFuncs):
		return refuse("do without it: it would see the interpreter, and not your program")
	case path == "encoding/json" && name == "DisallowUnknownFields":
		return refuse("decode into a map[string]any as well, and check its keys")
	case recv == "" && fn.Signature().TypeParams().Len() > 0 && !isSim(path) && l.load(path) != nil && l.overrides[path+"."+name] == nil:
		return refuse("write the function yourself: your own generic functions work")
	}
	return nil
}
