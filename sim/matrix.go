package sim

// This file declares joint matrices and asynchronous copies. The device compiler translates each call itself.

// MatrixSize is the number of rows, and of columns, of a joint matrix.
const MatrixSize = 16

// A joint matrix is one that the 32 work-items of a sub-group hold together, each with a part, for the tensor cores:
// SYCL's joint_matrix, and CUDA's wmma::fragment. All must make each call, with the same slice, stride and layout.
type (
	// A MatrixA is a work-item's part of the left factor of a product, which is a joint matrix of 16 by 16.
	MatrixA[T Narrow] struct{ _ [4]int32 }

	// A MatrixB is a work-item's part of the right factor of a product, which is a joint matrix of 16 by 16.
	MatrixB[T Narrow] struct{ _ [4]int32 }

	// An Accumulator is a work-item's part of a sum of products, which is a joint matrix of 16 by 16. Its zero value is
	// a matrix of zeros. Which elements these are is not fixed, so treat them all alike, as in scaling them.
	Accumulator [8]float32
)

// A Layout says how a matrix lies in memory.
type Layout int

// The layouts. The stride is the number of elements from one row, or from one column, to the next.
const (
	RowMajor Layout = iota
	ColMajor
)

// MatrixLoadA loads a left factor from the start of s, which must be aligned to 32 bytes, with a stride of a multiple of
// 16 bytes. g is a whole sub-group, and all its work-items make the call with the same arguments.
func MatrixLoadA[T Narrow](g Group, s []T, stride int, layout Layout) MatrixA[T] {
	panic(kernelOnly("MatrixLoadA"))
}

// MatrixLoadB is MatrixLoadA for a right factor.
func MatrixLoadB[T Narrow](g Group, s []T, stride int, layout Layout) MatrixB[T] {
	panic(kernelOnly("MatrixLoadB"))
}

// MatrixLoad is MatrixLoadA for an accumulator.
func MatrixLoad(g Group, s []float32, stride int, layout Layout) Accumulator {
	panic(kernelOnly("MatrixLoad"))
}

// MatrixStore stores an accumulator, where MatrixLoad would find it.
func MatrixStore(g Group, s []float32, stride int, layout Layout, c Accumulator) {
	panic(kernelOnly("MatrixStore"))
}

// MatrixMad returns a × b + c, as the H100's tensor cores compute it.
func MatrixMad[T Narrow](g Group, a MatrixA[T], b MatrixB[T], c Accumulator) Accumulator {
	panic(kernelOnly("MatrixMad"))
}

// CopyAsync begins to copy a value of 4, 8 or 16 bytes from global to local memory, and does not wait for it:
// CUDA's cp.async. Both places must be aligned to its size. Nobody may use dst until WaitCopies has covered the copy.
func CopyAsync[T any](dst, src *T) { panic(kernelOnly("CopyAsync")) }

// CommitCopies makes a batch of the copies that the work-item has begun since its last batch.
func CommitCopies() { panic(kernelOnly("CommitCopies")) }

// WaitCopies waits for all of the work-item's batches but the newest few. Their number must be known at submission.
// Others see the data only after a barrier that follows this.
func WaitCopies(newest int) { panic(kernelOnly("WaitCopies")) }
