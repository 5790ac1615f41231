package main

// This file holds the kernels of which a whole compiler report is published. They are only compiled, and never run.

import "lanebook/sim"

func ints() []int32     { return sim.MallocDevice[int32](pac(), 1) }
func floats() []float32 { return sim.MallocDevice[float32](pac(), 1) }

func exchange(a []int32, i, j, k int) {
	if l := i ^ j; l > i {
		x, y := a[i], a[l]
		if i&k == 0 && x > y || i&k != 0 && x < y {
			a[i], a[l] = y, x
		}
	}
}

func poly5(b int32) int32 { return ((b*b+19)*b*b + 3) * b }

func reports() {
	n := 1000
	a, idx, src, dst, in, w, mean := ints(), ints(), ints(), ints(), ints(), ints(), ints()
	printTask("hist_ddr", func() {
		for i := range n {
			a[idx[i]]++
		}
	})
	printTask("hist_if_ddr", func() {
		for i := range n {
			if k := idx[i]; a[k] > 0 {
				a[k]++
			}
		}
	})
	printTask("poly5_ddr", func() {
		for i := range n {
			a[dst[i]] = poly5(a[src[i]])
		}
	})
	printTask("bitonic_ddr", func() {
		for k := 2; k <= n; k *= 2 {
			for j := k / 2; j > 0; j /= 2 {
				for i := range n {
					exchange(a, i, j, k)
				}
			}
		}
	})
	printTask("bnn_ddr", func() {
		for i := range n {
			for j := range n {
				x := i*n + j
				a[src[x]] += 2 * (in[x] ^ w[x])
			}
		}
		for k := range n {
			y := (n-1)*n + k
			z, m := a[dst[y]], mean[y]
			if z > 0 {
				z -= m
			} else {
				z += m
			}
			a[dst[y]] = z
		}
	})
	printTask("matching_ddr", func() {
		var matched int32
		for i := 0; i < n; i++ {
			u, v := idx[2*i], idx[2*i+1]
			if x, y := a[u], a[v]; x < 0 && y < 0 {
				a[u], a[v] = v, u
				matched++
			}
		}
		dst[0] = matched
	})

	q := pac()
	pixels, accumulators := sim.MallocDevice[int8](q, 1), sim.MallocDevice[int16](q, 1)
	cos, sin := floats(), floats()
	vote := func(votes []int16) {
		for y := range 120 {
			for x := range 180 {
				var increment int16
				if pixels[180*y+x] != 0 {
					increment = 1
				}
				for t := range 180 {
					rho := int(int32(float32(x)*cos[t] + float32(y)*sin[t]))
					votes[180*(rho+217)+t] += increment
				}
			}
		}
	}
	loop("hough_alias", q.SingleTask(func() { vote(accumulators) }, sim.CompileOnly()).Report().Loops[2])
	loop("hough_restrict", compiled(func() { vote(accumulators) }).Loops[2])
	loop("hough_onchip", compiled(func() {
		var votes [78120]int16
		vote(votes[:])
		for i := range votes { //nolint:staticcheck // the published kernel has this loop
			accumulators[i] = votes[i]
		}
	}).Loops[2])

	loop("fprod", compiled(func() {
		product := float32(1)
		for i := range 128 {
			product *= cos[i]
		}
		sin[0] = product
	}).Loops[0])
	loop("hash_default", compiled(func() {
		var hash uint32
		for i := range n {
			hash = hash*1313 + uint32(pixels[i])
		}
		a[0] = int32(hash)
	}).Loops[0])

	left, right, m := sim.NewPipe[uint32](0), sim.NewPipe[uint32](0), 1000
	printTask("intersect", func() {
		x, y := left.Read(), right.Read()
		var matches int32
		for i, j := 1, 1; i < n || j < m; {
			sim.InitiationInterval(1)
			if x == y {
				matches++
			}
			if x < y && i < n {
				x = left.Read()
				i++
			} else if j < m {
				y = right.Read()
				j++
			}
		}
		a[0] = matches
	})
}

func onChipReports() {
	n, limit := 1000, int32(100)
	a, b, c, idx, src, dst := ints(), ints(), ints(), ints(), ints(), ints()
	printTask("hist_onchip", func() {
		var hist [1000]int32
		for i := range n {
			hist[idx[i]]++
		}
	})
	printTask("hist_if_onchip", func() {
		var hist [1000]int32
		for i := range n {
			if k := idx[i]; hist[k] >= 0 {
				hist[k]++
			}
		}
	})
	printTask("poly5_onchip", func() {
		var a [1000]int32
		for i := range n {
			a[dst[i]] = poly5(a[src[i]])
		}
	})
	printTask("bitonic_onchip", func() {
		var local [64]int32
		for i := range n {
			local[i] = a[i]
		}
		for k := 2; k <= 64; k *= 2 {
			for j := k / 2; j > 0; j /= 2 {
				for i := range 64 {
					exchange(local[:], i, j, k)
				}
			}
		}
		for i := range n {
			a[i] = local[i]
		}
	})
	printTask("matching_onchip", func() {
		var vertices [2000]int32
		var matched int32
		for i := 0; i < n; i++ {
			u, v := idx[2*i], idx[2*i+1]
			if x, y := vertices[u], vertices[v]; x == 0 && y == 0 {
				vertices[u], vertices[v] = v, u
				matched++
			}
		}
		dst[0] = matched
	})
	printTask("threshold_onchip", func() {
		var x, y, z [1000]int32
		for i := range n {
			x[i], y[i], z[i] = a[i], b[i], c[i]
		}
		for i := range uint32(n) {
			if k := idx[i]; x[k]+y[k]+z[k] <= limit {
				x[k], y[k], z[k] = 0, 0, 0
			}
		}
		for i := range n {
			a[i], b[i], c[i] = x[i], y[i], z[i]
		}
	})
	for i, group := range []string{"single_pump", "double_pump"} {
		pumps := i + 1
		r := compiled(func() {
			var table [8][4]uint32
			sim.OnChip(&table, sim.InMLABs(), sim.Banks(4), sim.MaxReplicates(4), sim.Pumps(pumps))
			for i := range 32 {
				table[i/4][i%4] = uint32(a[i])
			}
			var sum uint32
			for i := range 8 {
				for column := range 4 {
					sim.UnrollFully()
					for row := range 4 {
						sim.UnrollFully()
						sum += table[idx[4*i+row]][column]
					}
					table[i][column] = uint32(limit)
				}
			}
			dst[0] = int32(sum)
		})
		number(group+".mlab", r.Memories[0].Area.MLABs)
		number(group+".fmax", r.ClockMHz)
	}
}

func workItemReports() {
	q, n, divisor := pac(), uint32(1000), uint32(7)
	a, b, c, d, e := ints(), ints(), ints(), ints(), ints()
	x, y, z := floats(), floats(), floats()
	grouped := func(kernel func(sim.NDItem)) *sim.Report {
		local := sim.Range{256}
		e := q.NDRange(sim.Range{1024}, local, kernel, sim.Restrict(), sim.RequiredGroupSize(local), sim.CompileOnly())
		return e.Report()
	}
	printReport("vadd_ndrange", q.ParallelFor(sim.Range{1024}, func(it sim.Item) {
		i := it.ID(0)
		c[i] = a[i] + b[i]
	}, sim.CompileOnly()).Report())
	printReport("vadd_ocl", grouped(func(it sim.NDItem) {
		i := uint32(it.GlobalID(0))
		z[i] = x[i] + y[i]
	}))
	printReport("adjacent_diff_ocl", grouped(func(it sim.NDItem) {
		i := uint32(it.GlobalID(0))
		if i >= n {
			return
		}
		differs := int32(1)
		if i > 0 && a[i] == a[i-1] {
			differs = 0
		}
		b[i] = differs
	}))
	printReport("div_update_ocl", grouped(func(it sim.NDItem) {
		i := uint32(it.GlobalID(0))
		if i >= n {
			return
		}
		if g := i / divisor; g%uint32(it.LocalRange(0)) != 0 {
			a[i] += b[g]
		}
	}))
	status("scan_ocl.loops", grouped(func(it sim.NDItem) {
		t, i := sim.Local[[256]int32](it), it.LocalID(0)
		t[i] = a[it.GlobalID(0)]
		for step := 1; step < 256; step *= 2 {
			it.Barrier()
			if k := 2*step*(i+1) - 1; k < 256 {
				t[k] += t[k-step]
			}
		}
		if i == 255 {
			b[it.GroupID(0)], t[i] = t[i], 0
		}
		for step := 128; step > 0; step /= 2 {
			it.Barrier()
			if k := 2*step*(i+1) - 1; k < 256 {
				t[k-step], t[k] = t[k], t[k]+t[k-step]
			}
		}
		it.Barrier()
		a[it.GlobalID(0)] = t[i]
	}).Loops[0])
	status("bfs_ndrange.loop", q.ParallelFor(sim.Range{1024}, func(it sim.Item) {
		i := it.ID(0)
		for k := b[i]; a[i] != -1 && k < b[i+1]; k++ {
			if v := c[k]; v != -1 && d[v] == -1 {
				d[v], e[v] = int32(i), 1
			}
		}
	}, sim.CompileOnly()).Report().Loops[0])
}
