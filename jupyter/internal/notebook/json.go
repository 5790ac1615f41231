package notebook

// This file reads and writes JSON one level at a time, so that the rest stays as it was written.

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// An object is a JSON object whose values are left as they were written.
type object = map[string]json.RawMessage

// encode returns v as JSON and a newline. v is made of strings, numbers and JSON that has been parsed.
func encode[T any](v T, indent string) []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(v); err != nil {
		panic(err)
	}
	return b.Bytes()
}

// raw returns v as a value of an object.
func raw[T any](v T) json.RawMessage { return bytes.TrimSpace(encode(v, "")) }

// lines returns text as a list of lines.
func lines(text string) json.RawMessage {
	return raw(slices.AppendSeq([]string{}, strings.Lines(text)))
}

// field returns o[key], or zero if it is absent or no T.
func field[T any](o object, key string) T {
	var v, zero T
	if json.Unmarshal(o[key], &v) != nil {
		return zero
	}
	return v
}

// child returns a copy of the object at o[key], or an empty one if there is none.
func child(o object, key string) object {
	if c := field[object](o, key); c != nil {
		return c
	}
	return object{}
}

// multiline returns text that is stored as a string or as a list of strings.
func multiline(data json.RawMessage) (text string, ok bool) {
	if json.Unmarshal(data, &text) == nil {
		return text, true
	}
	var parts []string
	ok = json.Unmarshal(data, &parts) == nil
	return strings.Join(parts, ""), ok
}
