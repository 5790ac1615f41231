package value

import (
	"reflect"
	"unsafe"
)

// A Value is a variable together with its true type.
// Its reflect.Value is addressable, and may be read and set even if it is an unexported field.
type Value struct {
	T *Type // nil if V has the true type
	V reflect.Value
}

func view(t *Type, r reflect.Type, p unsafe.Pointer) Value {
	if t == nil {
		return Value{V: At(r, p)}
	}
	if t.Exact {
		return Value{V: At(t.R, p)}
	}
	return Value{t, At(t.R, p)}
}

// Of returns a copy of the dynamic value of x. Its V is invalid if x is nil.
func Of(x any) Value {
	switch x := Unwrap(x).(type) {
	case nil:
		return Value{}
	case Box:
		return x.T.At(AddressOf(reflect.ValueOf(x.V)))
	default:
		return view(nil, reflect.TypeOf(x), AddressOf(reflect.ValueOf(x)))
	}
}

// Addr returns the address of v.
func (v Value) Addr() unsafe.Pointer { return v.V.Addr().UnsafePointer() }

// Interface returns v as it would be in an interface.
func (v Value) Interface() any {
	if v.T == nil || v.V.Kind() == reflect.Interface {
		return Unwrap(v.V.Interface())
	}
	return Box{v.T, v.V.Interface()}
}

// Name returns the name of v's type.
func (v Value) Name() string {
	if v.T != nil {
		return v.T.Name
	}
	return v.V.Type().String()
}

// part returns the part of v's type that choose picks, or nil if reflect knows it.
func (v Value) part(choose func(*Type) *Type) *Type {
	if v.T == nil {
		return nil
	}
	return choose(v.T)
}

func (v Value) elemType() *Type { return v.part(func(t *Type) *Type { return t.Elem }) }
func (v Value) keyType() *Type  { return v.part(func(t *Type) *Type { return t.Key }) }

// Field returns a field of a struct, and what is known of it.
func (v Value) Field(i int) (Value, Field) {
	r := v.V.Type().Field(i)
	f := Field{Name: r.Name, Tag: r.Tag, Exported: r.IsExported(), Embedded: r.Anonymous}
	if v.T != nil && v.T.Fields != nil {
		f = v.T.Fields[i]
	}
	return view(f.Type, r.Type, v.V.Field(i).Addr().UnsafePointer()), f
}

// Index returns an element of a slice or an array.
func (v Value) Index(i int) Value {
	t, r := v.elemType(), v.V.Type().Elem()
	if t != nil {
		r = t.R // the erased slice may have a stand-in for an element
	}
	if r.Size() == 0 {
		return view(t, r, v.Addr())
	}
	return view(t, r, unsafe.Add(v.Data(), uintptr(i)*r.Size()))
}

// Data returns the address of the elements of a slice or an array.
func (v Value) Data() unsafe.Pointer {
	if v.V.Kind() == reflect.Slice {
		return v.V.UnsafePointer()
	}
	return v.Addr()
}

// Elem returns what a non-nil pointer points to, or the dynamic value of an interface.
func (v Value) Elem() Value {
	if v.V.Kind() == reflect.Interface {
		return Of(v.V.Interface())
	}
	return view(v.elemType(), v.V.Type().Elem(), v.V.UnsafePointer())
}

// Target is Elem for a pointer, which is first set to a new variable if it is nil.
func (v Value) Target() Value {
	if v.V.IsNil() {
		v.V.Set(reflect.New(v.V.Type().Elem()))
	}
	return v.Elem()
}

// Zero returns a new variable of v's type.
func (v Value) Zero() Value { return Value{v.T, reflect.New(v.V.Type()).Elem()} }

// An Entry is a copy of an entry of a map.
type Entry struct{ Key, Elem Value }

// Entries returns the entries of a map, in no order.
func (v Value) Entries(k Keeper) []Entry {
	k.MapLock().Lock()
	defer k.MapLock().Unlock()
	all := make([]Entry, 0, v.V.Len())
	for it := v.V.MapRange(); it.Next(); {
		all = append(all, Entry{view(v.keyType(), it.Key().Type(), AddressOf(it.Key())), v.mapElem(it.Value())})
	}
	return all
}

func (v Value) mapElem(e reflect.Value) Value { return view(v.elemType(), e.Type(), AddressOf(e)) }

// NewEntry returns a zero key and element for a map.
func (v Value) NewEntry() Entry {
	r := v.V.Type()
	return Entry{view(v.keyType(), r.Key(), reflect.New(r.Key()).UnsafePointer()), v.mapElem(reflect.Zero(r.Elem()))}
}

// Put adds an entry to a map.
func (v Value) Put(k Keeper, e Entry) {
	k.MapLock().Lock()
	defer k.MapLock().Unlock()
	r := v.V.Type()
	v.V.SetMapIndex(At(r.Key(), e.Key.Addr()), At(r.Elem(), e.Elem.Addr()))
}

// Pointer returns a pointer to v as it would be in an interface, for the sake of its methods.
// It fails for a type of the user's that has no name.
func (v Value) Pointer() (any, bool) {
	if v.T == nil {
		return v.V.Addr().Interface(), true
	}
	if p := v.T.pointer; p != nil {
		addr := v.Addr()
		return p.At(unsafe.Pointer(&addr)).Interface(), true
	}
	return nil, false
}
