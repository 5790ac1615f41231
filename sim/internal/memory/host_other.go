//go:build !unix

package memory

// HostHolds reports whether n more bytes are within a cautious limit, since the system is not asked.
func HostHolds(n int64) bool { return n <= 1<<33 }
