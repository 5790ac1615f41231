//go:build !amd64

package prefetch

import "unsafe"

// Lines does nothing on this processor.
func Lines(_, _ unsafe.Pointer) {}
