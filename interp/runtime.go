package interp

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"lanebook/internal/display"
	"lanebook/internal/seam"
)

// A noDevices is the runtime of a build without package sim.
type noDevices struct{ watching atomic.Bool }

func newRuntime(seam.Host) seam.Runtime { return new(noDevices) }

func (*noDevices) Func(string) (reflect.Value, bool)                    { return reflect.Value{}, false }
func (*noDevices) Type(string) (reflect.Type, bool)                     { return nil, false }
func (r *noDevices) Watching() *atomic.Bool                             { return &r.watching }
func (*noDevices) Access(*seam.Site, seam.Use, unsafe.Pointer, uintptr) {}
func (*noDevices) Show(*seam.Site, reflect.Value) (display.Bundle, bool) {
	return display.Bundle{}, false
}
