package stdlib

import (
	"context"
	"go/types"
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"lanebook/internal/binding"
	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// syncOverrides replaces what sleeps or starts a goroutine, and the generic functions that wrap a func value.
func syncOverrides() map[string]any {
	return map[string]any{
		"time.Sleep": func(f *machine.Frame, d time.Duration) {
			timer := time.NewTimer(d)
			defer timer.Stop()
			select {
			case <-timer.C:
			case <-f.Task().Context().Done():
				panic(binding.Interrupted{})
			}
		},
		"time.AfterFunc": func(f *machine.Frame, d time.Duration, fn func()) *time.Timer {
			return time.AfterFunc(d, f.Task().Later(fn))
		},
		"context.AfterFunc": func(f *machine.Frame, ctx context.Context, fn func()) func() bool {
			return context.AfterFunc(ctx, f.Task().Later(fn))
		},
		"runtime.Goexit": machine.Goexit,

		"sync.OnceValue":  intrinsic(once),
		"sync.OnceValues": intrinsic(once),
		"iter.Pull":       intrinsic(pull),
		"iter.Pull2":      intrinsic(pull),
	}
}

func setFunc(dst value.Value, fn func([]reflect.Value) []reflect.Value) {
	dst.V.Set(reflect.MakeFunc(dst.V.Type(), fn))
}

func once(_ *machine.Frame, in, out []value.Value) {
	results := sync.OnceValue(func() []reflect.Value { return in[0].V.Call(nil) })
	setFunc(out[0], func([]reflect.Value) []reflect.Value { return results() })
}

func pull(_ *machine.Frame, in, out []value.Value) {
	seq := in[0].V
	next, stop := iter.Pull(func(yield func([]reflect.Value) bool) {
		seq.Call([]reflect.Value{reflect.MakeFunc(seq.Type().In(0), func(args []reflect.Value) []reflect.Value {
			return []reflect.Value{reflect.ValueOf(yield(args))}
		})})
	})
	sig := out[0].V.Type()
	setFunc(out[0], func([]reflect.Value) []reflect.Value {
		values, ok := next()
		results := make([]reflect.Value, sig.NumOut())
		for i := range len(results) - 1 {
			if results[i] = reflect.Zero(sig.Out(i)); ok {
				results[i] = value.At(sig.Out(i), value.AddressOf(values[i]))
			}
		}
		results[len(results)-1] = reflect.ValueOf(ok)
		return results
	})
	out[1].V.Set(reflect.ValueOf(stop))
}

// StartsTimer reports whether a compiled function may later wake a goroutine with no help from another.
func StartsTimer(fn *types.Func) bool {
	switch name := fn.Name(); fn.Pkg().Path() {
	case "time":
		return fn.Signature().Recv() == nil && slices.Contains([]string{"After", "AfterFunc", "NewTicker", "NewTimer", "Tick"}, name)
	case SimPath:
		return name == "HostTask"
	case "context":
		return strings.HasPrefix(name, "WithDeadline") || strings.HasPrefix(name, "WithTimeout")
	}
	return false
}
