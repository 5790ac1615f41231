//go:build unix

package hostmem

import "syscall"

// mappable reports whether the process may have n more bytes of address space.
func mappable(n int64) bool {
	b, err := syscall.Mmap(-1, 0, int(n), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	return err == nil && syscall.Munmap(b) == nil
}
