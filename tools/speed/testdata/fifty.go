// One cell. It prints the seconds that the first launch of a 50-line kernel takes: one step of bodies that attract each other.

type body struct{ x, y, z, mass float32 }

const size = 32

q := sim.NewQueue(sim.H100())
bodies, speeds := sim.MallocShared[body](q, size), sim.MallocShared[body](q, size)
next, energy := sim.MallocShared[body](q, size), sim.MallocShared[float32](q, 1)
for i := range bodies {
	bodies[i], speeds[i] = body{float32(i), float32(i % 5), 0, 1}, body{}
}
energy[0] = 0
n, dt, box := len(bodies), float32(0.01), float32(40)

start := time.Now()
q.NDRange(sim.Range{n}, sim.Range{size}, func(it sim.NDItem) {
	tile, partial := sim.Local[[size]body](it), sim.Local[[size]float32](it)
	i, l := it.GlobalID(0), it.LocalID(0)
	me, v := bodies[i], speeds[i]
	var ax, ay, az, potential float32
	for first := 0; first < n; first += size {
		if first+l < n {
			tile[l] = bodies[first+l]
		}
		it.Barrier()
		for j := range min(size, n-first) {
			if first+j == i {
				continue
			}
			other := tile[j]
			dx, dy, dz := other.x-me.x, other.y-me.y, other.z-me.z
			near := sim.Rsqrt(dx*dx + dy*dy + dz*dz + 1e-4)
			pull := other.mass * near * near * near
			ax += dx * pull
			ay += dy * pull
			az += dz * pull
			potential -= other.mass * near
		}
		it.Barrier()
	}
	advance := func(x, v, a float32) (float32, float32) {
		v += a * dt
		switch x += v * dt; {
		case x < -box:
			return -2*box - x, -v
		case x > box:
			return 2*box - x, -v
		}
		return x, v
	}
	me.x, v.x = advance(me.x, v.x, ax)
	me.y, v.y = advance(me.y, v.y, ay)
	me.z, v.z = advance(me.z, v.z, az)
	next[i], speeds[i] = me, v
	partial[l] = me.mass * (v.x*v.x + v.y*v.y + v.z*v.z + potential) / 2
	it.Barrier()
	for d := size / 2; d > 0; d /= 2 {
		if l < d {
			partial[l] += partial[l+d]
		}
		it.Barrier()
	}
	if l == 0 {
		sim.AtomicAdd(&energy[0], partial[0])
	}
}).Profile()
fmt.Println(time.Since(start).Seconds())
