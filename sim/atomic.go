package sim

// This file has the atomic operations. The device compiler translates a kernel's calls of them itself.
// Their bodies are for the host, where one lock makes them exclude each other.
// To a kernel that has not been waited for, the host's are plain accesses.

import (
	"reflect"
	"unsafe"

	"lanebook/internal/binding"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/number"
)

// Sync is a memory order or scope. Atomics default to Relaxed and DeviceScope, as in CUDA.
// Two orders or two scopes in one call are an error.
type Sync int

// The orders, and then the scopes.
const (
	Relaxed Sync = iota
	Acquire
	Release
	AcqRel
	SeqCst
	SubGroupScope
	GroupScope
	DeviceScope
	SystemScope
)

// AtomicLoad returns *p, which is a number, a bool or a pointer.
func AtomicLoad[T comparable](p *T, s ...Sync) T {
	return valueOf[T](standard.atomicLoad(caller(), reflect.ValueOf(p)))
}

// AtomicStore sets *p, which is a number, a bool or a pointer.
func AtomicStore[T comparable](p *T, v T, s ...Sync) {
	standard.atomicStore(caller(), reflect.ValueOf(p), reflect.ValueOf(v))
}

// AtomicExchange sets *p, and returns what it held.
func AtomicExchange[T comparable](p *T, v T, s ...Sync) (old T) {
	return valueOf[T](standard.atomicExchange(caller(), reflect.ValueOf(p), reflect.ValueOf(v)))
}

// AtomicCompareExchange sets *p to v if it has the bits of old. It returns what *p held.
func AtomicCompareExchange[T comparable](p *T, old, v T, s ...Sync) (seen T, swapped bool) {
	held, swapped := standard.atomicCompareExchange(caller(),
		reflect.ValueOf(p), reflect.ValueOf(old), reflect.ValueOf(v))
	return valueOf[T](held), swapped
}

// AtomicAdd adds v to *p, and returns what it held.
func AtomicAdd[T Number](p *T, v T, s ...Sync) (old T) { return update(caller(), ir.Add, p, v) }

// AtomicSub subtracts v from *p, and returns what it held.
func AtomicSub[T Number](p *T, v T, s ...Sync) (old T) { return update(caller(), ir.Sub, p, v) }

// AtomicMin lowers *p to v, and returns what it held.
func AtomicMin[T Number](p *T, v T, s ...Sync) (old T) { return update(caller(), ir.Min, p, v) }

// AtomicMax raises *p to v, and returns what it held.
func AtomicMax[T Number](p *T, v T, s ...Sync) (old T) { return update(caller(), ir.Max, p, v) }

// AtomicAnd sets *p to *p & v, and returns what it held.
func AtomicAnd[T Integer](p *T, v T, s ...Sync) (old T) { return update(caller(), ir.And, p, v) }

// AtomicOr sets *p to *p | v, and returns what it held.
func AtomicOr[T Integer](p *T, v T, s ...Sync) (old T) { return update(caller(), ir.Or, p, v) }

// AtomicXor sets *p to *p ^ v, and returns what it held.
func AtomicXor[T Integer](p *T, v T, s ...Sync) (old T) { return update(caller(), ir.Xor, p, v) }

// Accumulate combines v into *p as part of a reduction over the whole launch: SYCL's reduction.
// *p gives the first value, and has the result once the kernel has ended.
// Meanwhile the kernel must not use it in any other way, or with another op.
// A call counts as one atomic operation for each place that a work-group gives it.
func Accumulate[T Number](p *T, v T, op Op) {
	standard.accumulate(caller(), reflect.ValueOf(p), reflect.ValueOf(v), op)
}

// Fence orders a work-item's accesses around its atomics. It defaults to AcqRel and DeviceScope.
func Fence(s ...Sync) {}

func update[T Number](at *binding.Site, op ir.Op, p *T, v T) T {
	return valueOf[T](standard.atomicUpdate(op)(at, reflect.ValueOf(p), reflect.ValueOf(v)))
}

// atomically returns what p points to, and calls change on that place before any other atomic can.
func (n notebook) atomically(at *binding.Site, p reflect.Value, reads bool, change func(reflect.Value)) reflect.Value {
	if p.IsNil() {
		panic(diag.Errorf(at.Pos, diag.NilDereference, "the atomic operation has a nil pointer"))
	}
	if reads {
		n.rt.Touch(at, binding.Load, p, 0)
	}
	if change != nil {
		n.rt.Touch(at, binding.Store, p, 0)
	}
	n.atomics.Lock()
	defer n.atomics.Unlock()
	old := reflect.New(p.Type().Elem()).Elem()
	old.Set(p.Elem())
	if change != nil {
		change(p.Elem())
	}
	return old
}

func (n notebook) atomicLoad(at *binding.Site, p reflect.Value, _ ...Sync) reflect.Value {
	return n.atomically(at, p, true, nil)
}

func (n notebook) atomicStore(at *binding.Site, p, v reflect.Value, _ ...Sync) {
	n.atomically(at, p, false, func(place reflect.Value) { place.Set(v) })
}

func (n notebook) atomicExchange(at *binding.Site, p, v reflect.Value, _ ...Sync) reflect.Value {
	return n.atomically(at, p, true, func(place reflect.Value) { place.Set(v) })
}

func (n notebook) atomicCompareExchange(at *binding.Site, p, old, v reflect.Value, _ ...Sync) (reflect.Value, bool) {
	var swapped bool
	seen := n.atomically(at, p, true, func(place reflect.Value) {
		swapped = place.Equal(old)
		if place.CanFloat() { // by its bits, so that a NaN equals itself
			swapped = number.BitsOf(place) == number.BitsOf(old)
		}
		if swapped {
			place.Set(v)
		}
	})
	return seen, swapped
}

func (n notebook) atomicUpdate(op ir.Op) func(*binding.Site, reflect.Value, reflect.Value, ...Sync) reflect.Value {
	return func(at *binding.Site, p, v reflect.Value, _ ...Sync) reflect.Value {
		return n.atomically(at, p, true, func(place reflect.Value) {
			t := number.TypeOf(v.Type())
			store(place.Addr().UnsafePointer(), t, ir.Eval(op, t, t, number.BitsOf(place), number.BitsOf(v)))
		})
	}
}

func (n notebook) accumulate(at *binding.Site, p, v reflect.Value, op Op) {
	combine, ok := ir.Combiner(uint64(op), number.TypeOf(v.Type()))
	if !ok {
		panic(diag.Errorf(at.Pos, diag.Unsupported, "sim.Accumulate has an operation that does not apply").
			Help("%s", ir.CombinerHelp))
	}
	n.atomicUpdate(combine)(at, p, v)
}

func store(p unsafe.Pointer, t ir.Type, x uint64) {
	ir.Encode(t, unsafe.Slice((*byte)(p), t.Size()), x)
}
