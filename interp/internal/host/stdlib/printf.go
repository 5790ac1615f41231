package stdlib

// This file prepares the operands of the functions that print or scan. A Box formats itself, but package fmt
// decides a few things without asking an operand: %T, %p, %w, a width, and the spaces in Print. For those the
// operand or the format is rewritten.

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"lanebook/interp/internal/host/value"
)

// A style is the way in which a function takes operands to print or scan.
type style int

const (
	noOperands style = iota
	plain            // as fmt.Print
	formatted        // as fmt.Printf
	scanned          // as fmt.Scan
	expected         // as fmt.Printf, unless the argument before the format is true
	bare             // it wants the values themselves, and none of their methods
)

func styleOf(path, name string, fn reflect.Type) style {
	n := fn.NumIn()
	switch {
	case path == SimPath+"/cuda":
		return bare
	case !fn.IsVariadic() || fn.In(n-1) != reflect.TypeFor[[]any]():
		return noOperands
	case scans(path, name):
		return scanned
	case path == SimPath && name == "Expect":
		return expected
	case n > 1 && fn.In(n-2).Kind() == reflect.String && strings.HasSuffix(name, "f"):
		return formatted
	case path == "fmt" || path == "log":
		return plain
	}
	return noOperands
}

// scans reports whether a function is fmt.Scan or one of its like.
func scans(path, name string) bool {
	return path == "fmt" && strings.Contains(strings.ToLower(name), "scan")
}

// boxed reports whether package fmt would not see the true type of x.
func boxed(x any) bool {
	switch value.Unwrap(x).(type) {
	case value.Box, value.SafeOperand:
		return true
	}
	return false
}

// bared returns an argument of the type any or []any without its Boxes, and any other as it is.
func bared(arg reflect.Value) reflect.Value {
	switch x := arg.Interface().(type) {
	case []any:
		x = slices.Clone(x)
		for i := range x {
			x[i] = value.Bare(x[i])
		}
		return reflect.ValueOf(x)
	case value.Box:
		return reflect.ValueOf(x.V)
	}
	return arg
}

// adapt changes a call's arguments where package fmt would look at a Box in place of its value, or could end the
// process.
func (s style) adapt(vm value.Machine, args []reflect.Value) {
	last := len(args) - 1
	if s == expected && !args[last-2].Bool() {
		s = formatted
	}
	if s == bare {
		args[last] = bared(args[last])
	}
	if s == noOperands || s == expected || s == bare {
		return
	}
	operands, _ := reflect.TypeAssert[[]any](args[last])
	if s != scanned && slices.ContainsFunc(operands, value.Composite) {
		operands = s.printable(vm, args[max(0, last-1)], operands)
		args[last] = reflect.ValueOf(operands)
	}
	if !slices.ContainsFunc(operands, boxed) {
		return
	}
	operands = slices.Clone(operands)
	args[last] = reflect.ValueOf(operands)
	if s == formatted {
		args[last-1] = reflect.ValueOf(rewrite(args[last-1].String(), operands))
		return
	}
	for i, x := range operands {
		switch {
		case s == scanned:
			operands[i] = value.Bare(x)
		case boxed(x) && reflect.TypeOf(value.Bare(x)).Kind() == reflect.String:
			operands[i] = fmt.Sprint(x) // fmt.Print puts no space beside a string
		}
	}
}

// printable returns operands that are safe to print. format matters only to the style that has one.
func (s style) printable(vm value.Machine, format reflect.Value, operands []any) []any {
	var unread []int
	if s == formatted {
		unread = unreadOperands(format.String())
	}
	safe := slices.Clone(operands)
	for i, x := range operands {
		if !slices.Contains(unread, i) {
			safe[i] = value.Printable(vm, x, nil)
		}
	}
	return safe
}

// rewrite returns the format for operands of which some are boxed, and replaces those that need it.
func rewrite(format string, operands []any) string {
	var b strings.Builder
	done := 0
	directives(format, func(at int, verb rune, n int) {
		if n >= len(operands) || !boxed(operands[n]) {
			return
		}
		switch verb {
		case '*':
			operands[n] = value.Bare(operands[n])
		case 'w':
			if _, isError := value.Method[func() string](operands[n], "Error"); isError {
				operands[n] = value.ErrorProxy{Box: value.Unwrap(operands[n]).(value.Box)}
			}
		case 'T', 'p':
			standIn := map[rune]rune{'T': value.TypeVerb, 'p': value.PointerVerb}[verb]
			b.WriteString(format[done:at] + string(standIn))
			done = at + 1
		}
	})
	return b.String() + format[done:]
}

// unreadOperands returns the operands of which a format prints only the type or the address.
func unreadOperands(format string) []int {
	var unread, read []int
	directives(format, func(_ int, verb rune, n int) {
		if verb == 'T' || verb == 'p' {
			unread = append(unread, n)
		} else {
			read = append(read, n)
		}
	})
	return slices.DeleteFunc(unread, func(n int) bool { return slices.Contains(read, n) })
}

// directives calls use for each verb or star of a format that takes an operand, with its offset.
func directives(format string, use func(at int, verb rune, operand int)) {
	next, inside := 0, false
	for i := 0; i < len(format); {
		c, size := utf8.DecodeRuneInString(format[i:])
		switch {
		case !inside || c == '%':
			inside = !inside && c == '%'
		case c == '[':
			digits, _, _ := strings.Cut(format[i+1:], "]")
			if n, err := strconv.Atoi(digits); err == nil && n > 0 {
				next, size = n-1, len(digits)+2
			}
		case !strings.ContainsRune("+-# .0123456789", c):
			use(i, c, next)
			next++
			inside = c == '*'
		}
		i += size
	}
}

// Print does what the built-in print and println do.
func (l *Library) Print(args []value.Value, line bool) {
	var b strings.Builder
	for i, arg := range args {
		if line && i > 0 {
			b.WriteByte(' ')
		}
		switch v := arg.Value; v.Kind() {
		case reflect.Interface:
			words := (*[2]uintptr)(arg.Addr())
			fmt.Fprintf(&b, "(%#x,%#x)", words[0], words[1])
		case reflect.Slice:
			fmt.Fprintf(&b, "[%d/%d]%#x", v.Len(), v.Cap(), v.Pointer())
		case reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Chan, reflect.Func:
			fmt.Fprintf(&b, "%#x", *(*uintptr)(arg.Addr()))
		default:
			fmt.Fprint(&b, value.Plain(arg))
		}
	}
	if line {
		b.WriteByte('\n')
	}
	fmt.Fprint(l.console.Stderr(), b.String())
}
