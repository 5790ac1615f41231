package stdlib

import (
	"encoding/binary"
	"go/types"
	"io"
	"reflect"
	"sort"
	"strings"
	"sync/atomic"

	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// boxOverrides replaces the functions that reflect on an argument, and some generic ones.
func boxOverrides() map[string]any {
	return map[string]any{
		"sort.Slice":         func(x any, less func(i, j int) bool) { sort.Slice(value.Bare(x), less) },
		"sort.SliceStable":   func(x any, less func(i, j int) bool) { sort.SliceStable(value.Bare(x), less) },
		"sort.SliceIsSorted": func(x any, less func(i, j int) bool) bool { return sort.SliceIsSorted(value.Bare(x), less) },

		"encoding/binary.Size":   func(x any) int { return binary.Size(value.Bare(x)) },
		"encoding/binary.Read":   func(r io.Reader, o binary.ByteOrder, x any) error { return binary.Read(r, o, value.Bare(x)) },
		"encoding/binary.Write":  func(w io.Writer, o binary.ByteOrder, x any) error { return binary.Write(w, o, value.Bare(x)) },
		"encoding/binary.Decode": func(b []byte, o binary.ByteOrder, x any) (int, error) { return binary.Decode(b, o, value.Bare(x)) },
		"encoding/binary.Encode": func(b []byte, o binary.ByteOrder, x any) (int, error) { return binary.Encode(b, o, value.Bare(x)) },
		"encoding/binary.Append": func(b []byte, o binary.ByteOrder, x any) ([]byte, error) { return binary.Append(b, o, value.Bare(x)) },

		"sync/atomic.Value.Store": func(v *atomic.Value, x any) {
			if old := v.Load(); old != nil && x != nil && value.NameOf(old) != value.NameOf(x) {
				machine.Throw("sync/atomic: store of inconsistently typed value into Value")
			}
			v.Store(x)
		},

		"reflect.DeepEqual": func(f *machine.Frame, x, y any) bool { return value.DeepEqual(f.Machine(), x, y) },
		"reflect.TypeOf": func(x any) reflect.Type {
			if b, ok := value.Unwrap(x).(value.Box); ok {
				return typeOf(b.T)
			}
			return reflect.TypeOf(x)
		},

		"maps.clone": func(f *machine.Frame, m any) any {
			v := value.Of(m)
			entries := v.Entries(f.Machine())
			v.V.Set(reflect.MakeMapWithSize(v.V.Type(), len(entries)))
			for _, e := range entries {
				v.Put(f.Machine(), e)
			}
			return v.Interface()
		},
	}
}

// A userType is a type of the user's as a reflect.Type. The methods that it would get wrong are refused.
type userType struct {
	reflect.Type
	t *value.Type
}

func typeOf(t *value.Type) reflect.Type {
	if t.Exact {
		return t.R
	}
	return userType{t.R, t}
}

func (u userType) String() string { return u.t.Name }

func (u userType) Name() string {
	if _, named := u.t.Go.(*types.Named); named {
		return u.t.Name[strings.Index(u.t.Name, ".")+1:]
	}
	return ""
}

func (u userType) PkgPath() string {
	if t, named := u.t.Go.(*types.Named); named {
		return t.Obj().Pkg().Path()
	}
	return ""
}

func (u userType) Elem() reflect.Type {
	if u.t.Elem == nil {
		return u.Type.Elem()
	}
	return typeOf(u.t.Elem)
}

func (u userType) Key() reflect.Type {
	if u.t.Key == nil {
		return u.Type.Key()
	}
	return typeOf(u.t.Key)
}

func (u userType) Field(i int) reflect.StructField {
	f := u.Type.Field(i)
	if u.t.Fields != nil {
		own := u.t.Fields[i]
		f.Name, f.Type, f.Anonymous = own.Name, typeOf(own.Type), own.Embedded
	}
	return f
}
