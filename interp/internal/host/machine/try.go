package machine

import "unsafe"

// Invoke calls a func value on top of f, so that a trace and the watch for deadlocks see through the call.
func (f *Frame) Invoke(fn func()) {
	if c := f.Machine().Closure(*(*unsafe.Pointer)(unsafe.Pointer(&fn))); c != nil {
		c.Callee.Call(f, c.Free, nil, nil)
	} else {
		fn()
	}
}

// Try calls fn, and returns the panic or the diagnostic that would have ended the task.
// What has stopped the task still ends it.
func (f *Frame) Try(fn func()) error {
	cause := try(fn)
	f.Poll()
	if cause == nil {
		return nil
	}
	err := outcome(cause)
	if err == nil { // runtime.Goexit
		panic(cause)
	}
	f.setUnwinding(false)
	return err
}
