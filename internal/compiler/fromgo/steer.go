package fromgo

// This file translates the options that steer on-chip memory.

import (
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

// steering translates sim.OnChip, and the options. A sim.MemOption ends with the number of an ir.Steering field, and its value.
func (c *compiler) steering(name string, call *libraryCall) (value, bool) {
	if name == "OnChip" {
		c.steer(call.args[0][0], call)
		return nil, true
	}
	field := 1 + slices.Index([]string{"Banks", "MaxReplicates", "PrivateCopies", "Pumps", "InMLABs"}, name)
	if field == 0 {
		return nil, false
	}
	option := c.zero(call.fn.Signature.Results().At(0).Type())
	amount := c.int(1)
	if len(call.args) > 0 {
		amount = call.args[0][0]
	}
	return append(option[:len(option)-2], c.int(int64(field)), amount), true
}

// steer applies the options of a call to the variable at p.
func (c *compiler) steer(p *ir.Instr, call *libraryCall) {
	for _, v := range call.extra {
		option := call.caller.value(v)
		c.emit(ir.Steer, ir.Void, p, c.static(option[len(option)-2]), c.static(option[len(option)-1]))
	}
}

func (c *compiler) settleSteering(in *ir.Instr) {
	root, _, _ := in.Args[0].Root()
	field, n := in.Args[1].Imm, int(in.Args[2].Imm)
	switch {
	case root.Op != ir.Addr:
		c.fail(diag.Errorf(in.Pos, diag.KernelLanguage, "sim.OnChip takes a variable of the kernel").Help("for an array a, pass &a"))
	case field < 1 || field > 5:
		c.refuse("this option for local memory", "leave it out")
	case n < 0 || n > 1<<16 || field == 1 && (n&(n-1) != 0 || n > 256) || field == 4 && n > 2:
		c.fail(diag.Errorf(in.Pos, diag.KernelLanguage, "on-chip memory cannot take an option with the number %d", n).
			Help("Banks takes a power of two up to 256, Pumps 1 or 2, and the others a positive number; 0 leaves the choice to the compiler"))
	}
	if s := &root.Var.Steering; field == 5 {
		s.MLAB = true
	} else {
		*[...]*int{&s.Banks, &s.MaxReplicates, &s.PrivateCopies, &s.Pumps}[field-1] = n
	}
}
