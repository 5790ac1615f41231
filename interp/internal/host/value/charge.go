package value

import (
	"reflect"

	"lanebook/internal/budget"
)

// partSteps is the price of printing one number, or any other part of a value.
const partSteps = 8

// Charge pays for a walk of all that v holds, such as printing it, before compiled code begins one that
// nothing could stop. With follow, the walk goes through exported pointers, and otherwise only through v itself.
func (v Value) Charge(k Keeper, m *budget.Meter, follow bool) {
	if m != nil {
		walk{k, m, follow}.value(v, 0, true)
	}
}

type walk struct {
	keeper Keeper
	meter  *budget.Meter
	follow bool
}

func (w walk) value(v Value, depth int, through bool) {
	if depth > maxFormatDepth { // package fmt would overflow its stack, which ends the process
		panic(errCycle)
	}
	w.meter.Spend(budget.HostSteps, partSteps)
	inner := through && w.follow
	switch v.V.Kind() {
	case reflect.String:
		w.flat(int64(v.V.Len())/32, int64(v.V.Len()))
	case reflect.Interface:
		w.value(v.Elem(), depth+1, through)
	case reflect.Pointer:
		if through && !v.V.IsNil() {
			w.value(v.Elem(), depth+1, inner)
		}
	case reflect.Struct:
		for i := range v.V.NumField() {
			if field, about := v.Field(i); about.Exported || about.Embedded || !w.follow {
				w.value(field, depth+1, inner)
			}
		}
	case reflect.Map:
		w.flat(partSteps*int64(v.V.Len()), 0)
		for _, e := range v.Entries(w.keeper) {
			w.value(e.Key, depth+1, inner)
			w.value(e.Elem, depth+1, inner)
		}
	case reflect.Slice, reflect.Array:
		n, elem := v.V.Len(), v.V.Type().Elem()
		switch {
		case elem.Kind() == reflect.Uint8:
			w.flat(int64(n), int64(n))
		case elem.Kind() <= reflect.Complex128, elem.Size() == 0:
			w.flat(budget.Times(partSteps, int64(n)), budget.Times(int64(elem.Size()), int64(n)))
		default:
			for i := range n {
				w.value(v.Index(i), depth+1, inner || depth == 0 && elem.Kind() == reflect.Interface) // the operands of a call
			}
		}
	}
}

func (w walk) flat(steps, bytes int64) {
	w.meter.Spend(budget.HostSteps, steps)
	w.meter.Spend(budget.HostMemory, bytes)
}
