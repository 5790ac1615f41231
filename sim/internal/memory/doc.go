// Package memory describes allocations of USM and buffers, and what has been done to them.
//
// The memory itself is ordinary, typed Go memory. An [Allocation] refers to it weakly,
// so that what the user's program can no longer reach is collected.
//
// All state is kept by granule. A granule is as large as the smallest scalar of the element type, so no two
// scalars begin in one. Whether memory is defined, or has been read or written, is then a bit for each granule.
//
//	allocation.go  an allocation, and which of its granules are defined
//	registry.go    finding an allocation by address
//	footprint.go   the granules that one command has read and written
//	residency.go   which devices hold each page of shared USM, or each element of a buffer
//	set.go         the sparse bit set that all of those use
package memory
