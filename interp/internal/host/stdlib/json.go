package stdlib

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// jsonOverrides gives package json a mirror of the user's value, made of types that it can see into.
func jsonOverrides() map[string]any {
	return map[string]any{
		"encoding/json.Marshal": func(f *machine.Frame, x any) ([]byte, error) { return encode(f, x, json.Marshal) },
		"encoding/json.MarshalIndent": func(f *machine.Frame, x any, prefix, indent string) ([]byte, error) {
			return encode(f, x, func(m any) ([]byte, error) { return json.MarshalIndent(m, prefix, indent) })
		},
		"encoding/json.Encoder.Encode": func(f *machine.Frame, e *json.Encoder, x any) error {
			_, err := encode(f, x, func(m any) ([]byte, error) { return nil, e.Encode(m) })
			return err
		},
		"encoding/json.Unmarshal":      func(f *machine.Frame, data []byte, x any) error { return json.Unmarshal(data, target(f, x)) },
		"encoding/json.Decoder.Decode": func(f *machine.Frame, d *json.Decoder, x any) error { return d.Decode(target(f, x)) },
	}
}

// encode gives a mirror of x to one of package json's functions.
func encode(f *machine.Frame, x any, marshal func(any) ([]byte, error)) ([]byte, error) {
	r := &reflector{keeper: f.Machine(), within: make(map[reference]bool)}
	m := r.mirror(value.Of(x), false, 0)
	if r.err != nil {
		return nil, r.err
	}
	return marshal(m)
}

// target returns what package json is to decode into for x.
func target(f *machine.Frame, x any) any {
	v := value.Of(x)
	if v.V.Kind() != reflect.Pointer || v.V.IsNil() {
		return value.Bare(x)
	}
	// A map that is there already may be in another goroutine's use.
	if e := v.Elem(); v.T != nil || e.V.Kind() == reflect.Map && e.V.Len() > 0 && e.V.Type().Name() == "" {
		return &decoder{e, f.Machine()}
	}
	return value.Bare(x)
}

type (
	jsonMarshaler func() ([]byte, error)
	textMarshaler func() ([]byte, error)
)

func (m jsonMarshaler) MarshalJSON() ([]byte, error) { return m() }
func (m textMarshaler) MarshalText() ([]byte, error) { return m() }

// methodOf finds a method of v, or if v is addressable of a pointer to it.
func methodOf[F any](v value.Value, addressable bool, name string) (F, bool) {
	if p, ok := v.Pointer(); ok && addressable && v.V.Kind() != reflect.Pointer {
		return value.Method[F](p, name)
	}
	return value.Method[F](v.Interface(), name)
}

// maxJSONDepth keeps a long chain of pointers from overflowing the stack.
const maxJSONDepth = 200_000

// A reflector makes mirrors.
type reflector struct {
	keeper value.Keeper
	within map[reference]bool // those on the way to the current part
	err    error
}

// A reference identifies a pointer, a slice or a map.
type reference struct {
	p   unsafe.Pointer
	len int
	r   reflect.Type
}

func referenceOf(v value.Value) reference {
	r := reference{p: v.V.UnsafePointer(), r: v.V.Type()}
	if v.V.Kind() == reflect.Slice {
		r.len = v.V.Len()
	}
	return r
}

// mirror returns a value that package json encodes as it would encode v.
func (r *reflector) mirror(v value.Value, addressable bool, depth int) any {
	kind := v.V.Kind()
	if kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map {
		at := referenceOf(v)
		if r.within[at] && r.err == nil {
			r.err = &json.UnsupportedValueError{Str: "encountered a cycle via " + v.Name()}
		}
		r.within[at] = true
		defer delete(r.within, at)
	}
	switch {
	case r.err != nil:
		return nil
	case depth > maxJSONDepth:
		r.err = &json.UnsupportedValueError{Str: v.Name() + " is nested too deeply"}
		return nil
	case kind == reflect.Invalid, (kind == reflect.Pointer || kind == reflect.Interface) && v.V.IsNil():
		return nil
	case kind == reflect.Interface:
		return r.mirror(v.Elem(), false, depth+1)
	case v.T == nil && v.V.Type().Name() != "" && addressable:
		return v.V.Addr().Interface()
	case v.T == nil && v.V.Type().Name() != "":
		return v.V.Interface()
	}
	if m, ok := methodOf[func() ([]byte, error)](v, addressable, "MarshalJSON"); ok {
		return jsonMarshaler(m)
	}
	if m, ok := methodOf[func() ([]byte, error)](v, addressable, "MarshalText"); ok {
		return textMarshaler(m)
	}
	switch {
	case kind == reflect.Pointer:
		return r.mirror(v.Elem(), true, depth+1)
	case kind == reflect.Struct:
		return r.mirrorStruct(v, addressable, depth)
	case kind == reflect.Map && !v.V.IsNil():
		object := map[string]any{}
		entries := v.Entries(r.keeper)
		for _, e := range entries {
			var key string
			if m, ok := value.Method[func() ([]byte, error)](e.Key.Interface(), "MarshalText"); ok && e.Key.V.Kind() != reflect.String {
				text, err := m()
				if err != nil {
					return jsonMarshaler(func() ([]byte, error) { return nil, err })
				}
				key = string(text)
			} else if k := e.Key.V; k.Kind() == reflect.String || k.CanInt() || k.CanUint() {
				key = fmt.Sprint(value.Plain(e.Key))
			} else {
				break // for package json to refuse
			}
			object[key] = r.mirror(e.Elem, false, depth+1)
		}
		if len(object) == len(entries) {
			return object
		}
	case kind == reflect.Array, kind == reflect.Slice && !v.V.IsNil() && v.V.Type().Elem().Kind() != reflect.Uint8:
		list := make([]any, v.V.Len())
		for i := range list {
			list[i] = r.mirror(v.Index(i), addressable || kind == reflect.Slice, depth+1)
		}
		return list
	}
	return v.V.Interface()
}

func (r *reflector) mirrorStruct(v value.Value, addressable bool, depth int) any {
	var fields []reflect.StructField
	var values []any
	for _, f := range jsonFields(v) {
		x, ok := f.in(v, false)
		if !ok || f.has("omitempty") && empty(x.V) || f.has("omitzero") && zero(x) {
			continue
		}
		m := r.mirror(x, addressable, depth+1)
		if m == nil {
			m = (*int)(nil)
		}
		tag, t := f.name+",", reflect.TypeFor[any]()
		if f.has("string") {
			tag, t = tag+"string", reflect.TypeOf(m)
		}
		fields, values = append(fields, jsonField(len(fields), t, tag)), append(values, m)
	}
	s := reflect.New(reflect.StructOf(fields)).Elem()
	for i, x := range values {
		s.Field(i).Set(reflect.ValueOf(x))
	}
	return s.Interface()
}

func jsonField(i int, t reflect.Type, tag string) reflect.StructField {
	return reflect.StructField{Name: fmt.Sprint("F", i), Type: t, Tag: reflect.StructTag(fmt.Sprintf("json:%q", tag))}
}

func empty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Array, reflect.Map, reflect.Slice:
		return v.Len() == 0
	}
	return v.Kind() != reflect.Struct && v.IsZero()
}

func zero(v value.Value) bool {
	if v.V.Kind() == reflect.Pointer && v.V.IsNil() {
		return true
	}
	if isZero, ok := methodOf[func() bool](v, true, "IsZero"); ok {
		return isZero()
	}
	return v.V.IsZero()
}

// A property is a field of a struct, or of one embedded in it, as a member of a JSON object.
type property struct {
	name    string
	options []string
	path    []int
	tagged  bool
}

func (p property) has(option string) bool { return slices.Contains(p.options, option) }

// in returns the field in v. It fails at a nil embedded pointer, unless it may allocate.
func (p property) in(v value.Value, allocate bool) (value.Value, bool) {
	for _, i := range p.path {
		if v.V.Kind() == reflect.Pointer {
			if v.V.IsNil() && !allocate {
				return v, false
			}
			v = v.Target()
		}
		v, _ = v.Field(i)
	}
	return v, true
}

// jsonFields lists the properties of a struct. Of several with one name, the least deeply embedded wins, then a tagged one.
func jsonFields(v value.Value) []property {
	all := collect(v, nil, []string{v.Name()})
	return slices.DeleteFunc(slices.Clone(all), func(p property) bool {
		return slices.ContainsFunc(all, func(q property) bool {
			return q.name == p.name && !slices.Equal(p.path, q.path) &&
				(len(q.path) < len(p.path) || len(q.path) == len(p.path) && (q.tagged || !p.tagged))
		})
	})
}

func collect(v value.Value, path []int, within []string) []property {
	var all []property
	for i := range v.V.NumField() {
		x, f := v.Field(i)
		tag := strings.Split(f.Tag.Get("json"), ",")
		p := property{tag[0], tag[1:], append(slices.Clone(path), i), tag[0] != ""}
		if f.Embedded && x.V.Kind() == reflect.Pointer {
			x = x.Zero().Target()
		}
		switch embedded := f.Embedded && x.V.Kind() == reflect.Struct; {
		case f.Tag.Get("json") == "-", !f.Exported && !embedded:
		case embedded && !p.tagged:
			if !slices.Contains(within, x.Name()) {
				all = append(all, collect(x, p.path, append(within, x.Name()))...)
			}
		case p.tagged:
			all = append(all, p)
		default:
			p.name = f.Name
			all = append(all, p)
		}
	}
	return all
}
