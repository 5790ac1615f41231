package ir

// Essential returns, by Instr.ID, whether hardware would execute each instruction.
// That leaves out run-time checks, zeroing, loop attributes, and what only they use.
func (k *Kernel) Essential() []bool {
	return k.Needed(func(in *Instr) bool {
		return !in.Op.IsPure() && !in.Op.IsCheck() && in.Op != Declare && in.Op != Attribute && in.Op != Panic
	})
}

// Used returns, by Instr.ID, whether any instruction reads each value.
func (k *Kernel) Used() []bool {
	used := make([]bool, k.NumInstrs)
	for in := range k.Instrs {
		for _, arg := range in.Args {
			used[arg.ID] = true
		}
	}
	return used
}

// Needed returns, by Instr.ID, whether each instruction is a root or computes a value for one.
func (k *Kernel) Needed(root func(*Instr) bool) []bool {
	needed := make([]bool, k.NumInstrs)
	var mark func(*Instr)
	mark = func(in *Instr) {
		if !needed[in.ID] {
			needed[in.ID] = true
			for _, arg := range in.Args {
				mark(arg)
			}
		}
	}
	for in := range k.Instrs {
		if root(in) {
			mark(in)
		}
	}
	return needed
}
