//go:build unix

package memory

import "syscall"

// HostHolds reports whether this machine will give the process n more bytes.
// Go's allocator cannot be asked: it ends the process when it is refused.
func HostHolds(n int64) bool {
	if n < 1<<28 {
		return true
	}
	b, err := syscall.Mmap(-1, 0, int(n), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	return err == nil && syscall.Munmap(b) == nil
}
