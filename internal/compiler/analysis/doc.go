// Package analysis computes facts about a kernel, each in one place, for the passes, the engine and the models.
//
//	live.go       which values are used and needed, and how many are live at once
//	loop.go       the exits and counters of loops
//	trips.go      constant trip counts
//	interval.go   the least and greatest value of each integer, in one launch
//	sum.go        integers and addresses as sums of terms
//	number.go     which values are equal or uniform, and which pointers may meet
//	redundant.go  loads and stores that a compiler leaves out
//
// No analysis changes the kernel.
package analysis
