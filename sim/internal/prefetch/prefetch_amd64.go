package prefetch

import "unsafe"

// Lines asks for the cache lines that hold p and q, which may be nil.
//
//go:noescape
func Lines(p, q unsafe.Pointer)
