package value

// This file charges the budgets for a value that compiled code is about to print or encode. It goes through the
// value first, and charges for each part, so a value that is too large ends the cell before the call begins.

import (
	"reflect"

	"lanebook/internal/budget"
)

// partSteps is the cost of printing one number, or any other part of a value.
const partSteps = 8

// Charge charges m for a walk of all that v holds, such as printing it, before compiled code begins one that
// nothing could stop. With follow, the walk goes through exported pointers, and otherwise only through v itself.
func (v Value) Charge(vm Machine, m *budget.Meter, follow bool) {
	if m != nil {
		charger{vm, m, follow}.value(v, 0, true)
	}
}

// A charger goes through one value for [Value.Charge].
type charger struct {
	machine Machine
	meter   *budget.Meter
	follow  bool
}

// value charges for v. through says whether to go on through v if it is a pointer.
func (c charger) value(v Value, depth int, through bool) {
	if depth > maxFormatDepth { // package fmt would overflow its stack, which ends the process
		panic(errCycle)
	}
	c.meter.Spend(budget.HostSteps, partSteps)
	inner := through && c.follow
	switch v.Kind() {
	case reflect.String:
		c.flat(int64(v.Len())/32, int64(v.Len()))
	case reflect.Interface:
		c.value(v.Elem(), depth+1, through)
	case reflect.Pointer:
		if through && !v.IsNil() {
			c.value(v.Elem(), depth+1, inner)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field, about := v.Field(i); about.Exported || about.Embedded || !c.follow {
				c.value(field, depth+1, inner)
			}
		}
	case reflect.Map:
		c.flat(partSteps*int64(v.Len()), 0)
		for _, e := range v.Entries(c.machine) {
			c.value(e.Key, depth+1, inner)
			c.value(e.Elem, depth+1, inner)
		}
	case reflect.Slice, reflect.Array:
		n, elem := v.Len(), v.Type().Elem()
		switch {
		case elem.Kind() == reflect.Uint8:
			c.flat(int64(n), int64(n))
		case elem.Kind() <= reflect.Complex128, elem.Size() == 0:
			c.flat(budget.Times(partSteps, int64(n)), budget.Times(int64(elem.Size()), int64(n)))
		default:
			operands := depth == 0 && elem.Kind() == reflect.Interface // of a variadic call
			for i := range n {
				c.value(v.Index(i), depth+1, inner || operands)
			}
		}
	}
}

func (c charger) flat(steps, bytes int64) {
	c.meter.Spend(budget.HostSteps, steps)
	c.meter.Spend(budget.HostMemory, bytes)
}
