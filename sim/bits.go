package sim

import "encoding/binary"

// BytePermute picks four of the eight bytes of x and y: CUDA's __byte_perm, which is one instruction on a GPU.
//
// The bytes of x are numbered 0 to 3 from the lowest, and those of y 4 to 7. Each of the low four hexadecimal digits
// of selector names one, modulo 8, and the lowest digit gives the result's lowest byte.
// So BytePermute(x, 0, 0x0123) reverses the bytes of x.
func BytePermute(x, y, selector uint32) uint32 {
	source := binary.LittleEndian.AppendUint64(nil, uint64(y)<<32|uint64(x))
	var picked [4]byte
	for i := range picked {
		picked[i] = source[selector>>(4*i)%8]
	}
	return binary.LittleEndian.Uint32(picked[:])
}
