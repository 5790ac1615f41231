package ir

// This file defines what a launch binds to a Func.

import "unsafe"

// A Kernel is a Func with the range and the arguments of one launch.
//
// The Func may have been compiled for them, as an instance of a C++ template is:
// for the form and the dimensions of the range, and for the values that it asked for as constants.
type Kernel struct {
	*Func
	Shape Shape
	Args  []*Argument    // one for each of Params
	Data  map[*Var]*Data // of each constant Var

	CapturedBytes int64 // of the host's variables that it uses, each taken whole

	// Tag is in each address that the kernel holds as an integer, so that one from another launch is known for what it is.
	Tag uint8
}

// An Argument is the value of a parameter.
type Argument struct {
	*Param
	Bits uint64         // the value, unless it is a pointer
	Host unsafe.Pointer // a pointer's value, as the host holds it
	Len  int64          // the length of the slice whose pointer this is, or -1
	From unsafe.Pointer // the host's variable that it was copied from, if any
}

// Data is the contents of a constant Var.
type Data struct {
	Bytes []byte         // with zeros for pointers
	Links []Link         // its non-nil pointers, by ascending offset
	From  unsafe.Pointer // the host's variable that it was copied from, if any
}

// A Link is a pointer within a constant Var, to another such Var or into the host's memory.
type Link struct {
	Offset int64
	Var    *Var
	Host   unsafe.Pointer
}
