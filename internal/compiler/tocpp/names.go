package tocpp

// This file gives names. The user's stay as they are, unless C++ or its headers have taken them, or they are not ASCII.
//
// No name ever hides another that its function uses. So an initializer cannot mean its own variable, and a call can
// always pass on what its callee has captured.

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lanebook/internal/diag"
)

//go:embed reserved.txt
var reservedText string

// reserved matches the names that reserved.txt lists.
var reserved = regexp.MustCompile(`^(` + strings.Join(strings.Fields(
	regexp.MustCompile(`(?m)^#.*`).ReplaceAllString(reservedText, "")), "|") + `)$`)

// Identifier returns a name that is safe in C++, in a path and in a Makefile, and that is as near to text as can be.
func Identifier(text string) string {
	var b strings.Builder
	for _, r := range diag.Spelled(text) {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
			b.WriteRune(r)
		case r > 0x7f:
			fmt.Fprintf(&b, "u%04x", r)
		default:
			b.WriteByte('_')
		}
	}
	name := strings.Join(strings.FieldsFunc(b.String(), func(r rune) bool { return r == '_' }), "_")
	switch {
	case name == "" || name[0] <= '9':
		return "v" + name
	case reserved.MatchString(name):
		return name + "_"
	}
	return name
}

// unique returns the identifier for text, with a number if that is needed to make it free.
func unique(text string, taken func(string) bool) string {
	base := Identifier(text)
	name := base
	for n := 2; taken(name); n++ {
		name = fmt.Sprint(strings.TrimSuffix(base, "_"), "_", n)
	}
	return name
}

// global returns the name of a declaration at the file's scope. The first call with a key has declare make it.
func (p *printer) global(text, key string, declare func(name string)) string {
	key = text + "\x00" + key
	name, ok := p.globals[key]
	if !ok {
		name = unique(text, func(name string) bool { return p.taken[name] || p.params[name] || p.flagged("::"+name) })
		p.globals[key], p.taken[name] = name, true
		declare(name)
	}
	return p.outer(name)
}

// standard notes the use of a name that the compiler's headers declare.
func (p *printer) standard(name string) string {
	if !strings.ContainsAny(name, ":<(.") {
		p.flag("::" + name)
		p.outer(name)
	}
	return name
}

// outer notes that the current function uses a name from outside it.
func (p *printer) outer(name string) string {
	for fn := p.fn; fn != nil; fn = fn.parent {
		p.require(subject{pos: fn.pos, name: name}, used)
	}
	return name
}

// paramName returns a new name for something that the kernel is given.
func (p *printer) paramName(text string) string {
	name := unique(text, func(name string) bool { return p.taken[name] || p.kernel.names[name] || p.flagged("::"+name) })
	p.kernel.names[name], p.params[name] = true, true
	return name
}

// localName returns a new name in the current scope.
func (p *printer) localName(text string) string {
	name := unique(text, p.visible)
	p.fn.scope, p.fn.ever[name] = append(p.fn.scope, name), true
	return name
}

// lastingName returns a new name that holds for the whole function.
func (p *printer) lastingName(text string) string {
	name := unique(text, func(name string) bool { return p.visible(name) || p.fn.ever[name] })
	p.fn.lasting[name] = true
	return name
}

func (p *printer) visible(name string) bool {
	fn := p.fn
	return slices.Contains(fn.scope, name) || fn.lasting[name] || p.has(subject{pos: fn.pos, name: name}, used)
}

// scoped calls f in a new scope.
func (p *printer) scoped(f func()) {
	fn, n := p.fn, len(p.fn.scope)
	f()
	fn.scope = fn.scope[:n]
}

// mentions reports whether code has a name as a whole word.
func mentions(code, name string) bool {
	inName := func(r rune) bool { return r == '_' || r|0x20 >= 'a' && r|0x20 <= 'z' || r >= '0' && r <= '9' }
	for word := range strings.FieldsFuncSeq(code, func(r rune) bool { return !inName(r) }) {
		if word == name {
			return true
		}
	}
	return false
}

// Quote returns text as a C string.
func Quote(text string) string {
	b := []byte{'"'}
	for i, c := range []byte(text) {
		switch {
		case c == '"', c == '\\', c == '?' && i > 0 && text[i-1] == '?':
			b = append(b, '\\', c)
		case c == '\n':
			b = append(b, `\n`...)
		case c < ' ' || c > '~':
			b = fmt.Appendf(b, `\%03o`, c)
		default:
			b = append(b, c)
		}
	}
	return string(append(b, '"'))
}
