package typecheck

import (
	"fmt"
	"go/token"
	"runtime"
	"slices"
	"unique"
)

// Name keeps the text of a cell for quoting, and returns the file name for its positions.
// That is cell[N], or cell[N.1] and so on if other text has run under the same number, as silent cells do.
func (c *Checker) Name(count int, text string) string {
	id, handle := cellID{count: int32(count)}, unique.Make(text)
	for old, taken := c.cells[id]; taken && old != handle; old, taken = c.cells[id] {
		id.repeat++
	}
	if c.cells[id] = handle; id.repeat > 0 {
		return fmt.Sprintf("cell[%d.%d]", id.count, id.repeat)
	}
	return fmt.Sprintf("cell[%d]", id.count)
}

// A cellID is the name of a cell. It is small, since one is kept for every run.
type cellID struct{ count, repeat int32 }

// Text returns the source of a cell or a file, or "".
func (c *Checker) Text(file string) string {
	if text, ok := c.texts[file]; ok {
		return text
	}
	var id cellID
	n, _ := fmt.Sscanf(file, "cell[%d.%d]", &id.count, &id.repeat) // most have only the first number
	if handle, ok := c.cells[id]; ok && n > 0 {
		return handle.Value()
	}
	return ""
}

// A lease keeps the files of a cell in the file set. Whatever holds the cell's syntax must hold its lease.
type lease struct{ fset *token.FileSet }

// lease returns a lease on the files that were added since the file set had the given base.
func (c *Checker) lease(base int) *lease {
	l, fset := &lease{c.Fset}, c.Fset
	runtime.AddCleanup(l, func(files []*token.File) {
		for _, f := range files {
			fset.RemoveFile(f)
		}
	}, c.filesFrom(base))
	return l
}

// filesFrom returns the files that were added since the file set had the given base.
func (c *Checker) filesFrom(base int) (files []*token.File) {
	for base < c.Fset.Base() {
		f := c.Fset.File(token.Pos(base))
		files, base = append(files, f), base+f.Size()+1
	}
	return files
}

// hold gives a lease to all that outlasts the check of the cell.
func (d *cellDraft) hold(l *lease) {
	for _, def := range d.fresh {
		def.lease = l
	}
	if d.Stmts != nil {
		d.Stmts.lease = l
	}
	for len(d.Env.leases) < len(d.Env.dots) {
		d.Env.leases = append(slices.Clip(d.Env.leases), l)
	}
}
