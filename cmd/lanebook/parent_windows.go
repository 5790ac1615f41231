package main

import "syscall"

// awaitExit returns once the process that started the kernel has gone.
// On Windows, Jupyter passes a handle to itself, and not a process id.
func awaitExit(handle int) {
	if _, err := syscall.WaitForSingleObject(syscall.Handle(handle), syscall.INFINITE); err != nil {
		select {} // the handle was not inherited, so there is no telling
	}
}
