//go:build !amd64

package gpu

func rank(_, _ *[32]int32) bool { return false }
