package gpu

import "golang.org/x/sys/cpu"

// rank counts for each key those that are less, and reports whether the processor could.
func rank(keys, ranks *[32]int32) bool {
	if cpu.X86.HasAVX2 {
		rankAVX2(keys, ranks)
	}
	return cpu.X86.HasAVX2
}

//go:noescape
func rankAVX2(keys, ranks *[32]int32)
