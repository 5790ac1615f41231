package native

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"lanebook/interp/internal/value"
)

// jsonOverrides gives package json a mirror of the user's value, made of types that it can see into.
func jsonOverrides() map[string]any {
	encoded := func(x any) any { return mirror(value.Of(x), false, 0) }
	target := func(x any) any {
		if v := value.Of(x); v.T != nil && v.V.Kind() == reflect.Pointer && !v.V.IsNil() {
			return &decoder{v.Elem()}
		}
		return value.Bare(x)
	}
	return map[string]any{
		"encoding/json.Marshal": func(x any) ([]byte, error) { return json.Marshal(encoded(x)) },
		"encoding/json.MarshalIndent": func(x any, prefix, indent string) ([]byte, error) {
			return json.MarshalIndent(encoded(x), prefix, indent)
		},
		"encoding/json.Encoder.Encode": func(e *json.Encoder, x any) error { return e.Encode(encoded(x)) },
		"encoding/json.Unmarshal":      func(data []byte, x any) error { return json.Unmarshal(data, target(x)) },
		"encoding/json.Decoder.Decode": func(d *json.Decoder, x any) error { return d.Decode(target(x)) },
	}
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

// maxJSONDepth is the nesting beyond which a value is taken to contain itself.
const maxJSONDepth = 1000

// mirror returns a value that package json encodes as it would encode v.
func mirror(v value.Value, addressable bool, depth int) any {
	kind := v.V.Kind()
	switch {
	case depth > maxJSONDepth:
		return jsonMarshaler(func() ([]byte, error) { return nil, errors.New("encountered a cycle via " + v.Name()) })
	case kind == reflect.Invalid, (kind == reflect.Pointer || kind == reflect.Interface) && v.V.IsNil():
		return nil
	case kind == reflect.Interface:
		return mirror(v.Elem(), false, depth+1)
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
		return mirror(v.Elem(), true, depth+1)
	case kind == reflect.Struct:
		return mirrorStruct(v, addressable, depth)
	case kind == reflect.Map && !v.V.IsNil():
		object := map[string]any{}
		for _, e := range v.Entries() {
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
			object[key] = mirror(e.Elem, false, depth+1)
		}
		if len(object) == v.V.Len() {
			return object
		}
	case kind == reflect.Array, kind == reflect.Slice && !v.V.IsNil() && v.V.Type().Elem().Kind() != reflect.Uint8:
		list := make([]any, v.V.Len())
		for i := range list {
			list[i] = mirror(v.Index(i), addressable || kind == reflect.Slice, depth+1)
		}
		return list
	}
	return v.V.Interface()
}

func mirrorStruct(v value.Value, addressable bool, depth int) any {
	var fields []reflect.StructField
	var values []any
	for _, f := range jsonFields(v) {
		x, ok := f.in(v, false)
		if !ok || f.has("omitempty") && empty(x.V) || f.has("omitzero") && zero(x) {
			continue
		}
		m := mirror(x, addressable, depth+1)
		if m == nil {
			m = (*int)(nil)
		}
		tag := f.name + ","
		if f.has("string") {
			tag += "string"
		}
		fields, values = append(fields, jsonField(len(fields), reflect.TypeOf(m), tag)), append(values, m)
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
