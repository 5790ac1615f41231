//go:build !unix

package hostmem

// mappable reports whether n more bytes are within a cautious limit, since the system is not asked.
func mappable(n int64) bool { return n <= 16<<30 }
