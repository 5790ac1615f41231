package stdlib

// This file encodes the user's values as JSON. Package json cannot see their methods or embedded fields, so it is
// given a copy, made of plain maps, lists and structs, that encodes as the value itself would. The rules for tags
// and embedded fields are applied here.

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// jsonOverrides replaces the functions of package json that take a value to encode or to decode into.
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
		"encoding/json.Unmarshal": func(f *machine.Frame, data []byte, x any) error {
			return json.Unmarshal(data, target(f, x))
		},
		"encoding/json.Decoder.Decode": func(f *machine.Frame, d *json.Decoder, x any) error {
			return d.Decode(target(f, x))
		},
	}
}

// encode gives an encodable copy of x to one of package json's functions.
func encode(f *machine.Frame, x any, marshal func(any) ([]byte, error)) ([]byte, error) {
	enc := &encoder{machine: f.Machine(), within: map[value.Ref]bool{}}
	m := enc.encodable(value.Of(x), false, 0)
	if enc.err != nil {
		return nil, enc.err
	}
	return marshal(m)
}

// target returns what package json is to decode into for x.
func target(f *machine.Frame, x any) any {
	v := value.Of(x)
	if !v.Points() {
		return value.Bare(x)
	}
	// A map that is there already may be in another goroutine's use.
	if e := v.Elem(); v.T != nil || e.Kind() == reflect.Map && e.Len() > 0 && e.Type().Name() == "" {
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
	if p, ok := v.Pointer(); ok && addressable && v.Kind() != reflect.Pointer {
		return value.Method[F](p, name)
	}
	return value.Method[F](v.Interface(), name)
}

// maxJSONDepth keeps a long chain of pointers from overflowing the stack.
const maxJSONDepth = 200_000

// An encoder makes the encodable copy of one value, and keeps the first error.
type encoder struct {
	machine value.Machine
	within  map[value.Ref]bool // those on the way to the current part
	err     error
}

// encodable returns a value that package json encodes as it would encode v.
func (enc *encoder) encodable(v value.Value, addressable bool, depth int) any {
	kind := v.Kind()
	if kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map {
		at := v.Ref()
		if enc.within[at] && enc.err == nil {
			enc.err = &json.UnsupportedValueError{Str: "encountered a cycle via " + v.Name()}
		}
		enc.within[at] = true
		defer delete(enc.within, at)
	}
	switch {
	case enc.err != nil:
		return nil
	case depth > maxJSONDepth:
		enc.err = &json.UnsupportedValueError{Str: v.Name() + " is nested too deeply"}
		return nil
	case kind == reflect.Invalid, (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
		return nil
	case kind == reflect.Interface:
		return enc.encodable(v.Elem(), false, depth+1)
	case v.T == nil && v.Type().Name() != "" && addressable:
		return v.Value.Addr().Interface()
	case v.T == nil && v.Type().Name() != "":
		return v.Value.Interface()
	}
	if m, ok := methodOf[func() ([]byte, error)](v, addressable, "MarshalJSON"); ok {
		return jsonMarshaler(m)
	}
	if m, ok := methodOf[func() ([]byte, error)](v, addressable, "MarshalText"); ok {
		return textMarshaler(m)
	}
	switch {
	case kind == reflect.Pointer:
		return enc.encodable(v.Elem(), true, depth+1)
	case kind == reflect.Struct:
		return enc.encodableStruct(v, addressable, depth)
	case kind == reflect.Map && !v.IsNil():
		return enc.encodableMap(v, depth)
	case kind == reflect.Array, kind == reflect.Slice && !v.IsNil() && v.Type().Elem().Kind() != reflect.Uint8:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = enc.encodable(v.Index(i), addressable || kind == reflect.Slice, depth+1)
		}
		return list
	}
	return v.Value.Interface()
}

// encodableMap returns a map with strings for keys, or v itself if package json is to refuse its keys.
func (enc *encoder) encodableMap(v value.Value, depth int) any {
	object := map[string]any{}
	entries := v.Entries(enc.machine)
	for _, e := range entries {
		var key string
		marshal, isText := value.Method[func() ([]byte, error)](e.Key.Interface(), "MarshalText")
		switch isString := e.Key.Kind() == reflect.String; {
		case isText && !isString:
			text, err := marshal()
			if err != nil {
				return jsonMarshaler(func() ([]byte, error) { return nil, err })
			}
			key = string(text)
		case isString, e.Key.CanInt(), e.Key.CanUint():
			key = fmt.Sprint(value.Plain(e.Key))
		default:
			return v.Value.Interface()
		}
		object[key] = enc.encodable(e.Elem, false, depth+1)
	}
	if len(object) < len(entries) { // two keys have one text
		return v.Value.Interface()
	}
	return object
}

// encodableStruct returns a struct with an exported field for each property that is not left out.
func (enc *encoder) encodableStruct(v value.Value, addressable bool, depth int) any {
	var fields []reflect.StructField
	var values []any
	for _, f := range jsonFields(v) {
		x, ok := f.in(v, false)
		if !ok || f.has("omitempty") && empty(x.Value) || f.has("omitzero") && zero(x) {
			continue
		}
		m := enc.encodable(x, addressable, depth+1)
		if m == nil {
			m = (*int)(nil)
		}
		tag, t := f.name+",", reflect.TypeFor[any]()
		if f.has("string") {
			tag, t = tag+"string", reflect.TypeOf(m)
		}
		fields = append(fields, jsonField(len(fields), t, tag))
		values = append(values, m)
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

// empty reports whether the option omitempty leaves v out.
func empty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Array, reflect.Map, reflect.Slice:
		return v.Len() == 0
	}
	return v.Kind() != reflect.Struct && v.IsZero()
}

// zero reports whether the option omitzero leaves v out.
func zero(v value.Value) bool {
	if v.IsNilPointer() {
		return true
	}
	if isZero, ok := methodOf[func() bool](v, true, "IsZero"); ok {
		return isZero()
	}
	return v.IsZero()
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
		if v.Kind() == reflect.Pointer {
			if v.IsNil() && !allocate {
				return v, false
			}
			v = v.Target()
		}
		v, _ = v.Field(i)
	}
	return v, true
}

// jsonFields lists the properties of a struct. Of several with one name, the least deeply embedded wins, then a
// tagged one.
func jsonFields(v value.Value) []property {
	all := collect(v, nil, []string{v.Name()})
	return slices.DeleteFunc(slices.Clone(all), func(p property) bool {
		return slices.ContainsFunc(all, func(q property) bool {
			return q.name == p.name && !slices.Equal(p.path, q.path) &&
				(len(q.path) < len(p.path) || len(q.path) == len(p.path) && (q.tagged || !p.tagged))
		})
	})
}

// collect lists the properties of the struct at path, with any clashes. within names the structs on the way to it.
func collect(v value.Value, path []int, within []string) []property {
	var all []property
	for i := range v.NumField() {
		x, f := v.Field(i)
		tag := strings.Split(f.Tag.Get("json"), ",")
		p := property{tag[0], tag[1:], append(slices.Clone(path), i), tag[0] != ""}
		if f.Embedded && x.Kind() == reflect.Pointer {
			x = x.Zero().Target()
		}
		switch embedded := f.Embedded && x.Kind() == reflect.Struct; {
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
