// Package prefetch asks the host's processor for memory that will soon be needed.
//
// A kernel that scatters its accesses scatters the simulator's own too, and each would otherwise wait for the last.
package prefetch

// Ahead is how many items before its use a loop should ask for one.
const Ahead = 16
