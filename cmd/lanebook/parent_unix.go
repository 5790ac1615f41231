//go:build unix

package main

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// awaitExit returns once the process that started the kernel has gone.
func awaitExit(pid int) {
	// A dead parent that nobody has waited for still has its pid, but no longer its children.
	// With a wrapper script in between, the pid is all there is to go by.
	direct := os.Getppid() == pid
	for range time.Tick(500 * time.Millisecond) {
		if direct && os.Getppid() != pid || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			return
		}
	}
}
