// Package ir defines the form in which kernels reach the engine and the models.
package ir

// A Kernel is one function with everything that it calls inlined.
type Kernel struct{}

// A Shape is the index space of a launch.
type Shape struct{}
