package stdlib

// This file refuses the compiled functions that would not work as they do in compiled Go, so that a cell fails when
// it is checked and does not give a wrong answer when it runs.

import (
	"go/types"

	"lanebook/internal/diag"
)

// The functions and methods that work, of the packages in which most would not.
const (
	reflectFuncs = "DeepEqual TypeOf"
	typeMethods  = "Align Bits ChanDir Comparable Elem Field FieldAlign IsVariadic Key Kind Len Name " +
		"NumField NumIn NumOut PkgPath Size String"
	runtimeFuncs = "GC GOMAXPROCS Goexit Gosched KeepAlive NumCPU ReadMemStats Version"
)

// Refuse returns the error for a use of obj, if it is a part of a compiled package that would not work as in
// compiled Go. The error has no position.
func (l *Library) Refuse(obj types.Object) *diag.Diagnostic {
	fn, ok := obj.(*types.Func)
	if !ok || fn.Pkg() == nil {
		return nil
	}
	path, name, recv := fn.Pkg().Path(), fn.Name(), ""
	written := name
	if r := fn.Signature().Recv(); r != nil {
		recv = member(types.TypeString(r.Type(), nil))
		written = recv + "." + name
	}
	refuse := func(remedy string) *diag.Diagnostic {
		return diag.Errorf(diag.Pos{}, diag.UnsupportedGo, "host code does not support %s.%s",
			fn.Pkg().Name(), written).Help("%s", remedy)
	}
	generic := recv == "" && fn.Signature().TypeParams().Len() > 0
	switch {
	case path == "reflect" &&
		(recv == "" && !among(name, reflectFuncs) || recv == "Type" && !among(name, typeMethods) || recv == "Value"):
		return refuse("use a type switch, a generic function, or fmt with %T; " +
			"reflect.TypeOf and reflect.DeepEqual work")
	case path == "runtime" && recv == "" && !among(name, runtimeFuncs):
		return refuse("do without it: it would see the interpreter, and not your program")
	case path == "encoding/json" && name == "DisallowUnknownFields":
		return refuse("decode into a map[string]any as well, and check its keys")
	case generic && !isSim(path) && l.load(path) != nil && l.overrides[path+"."+name] == nil:
		return refuse("write the function yourself: your own generic functions work")
	}
	return nil
}
