// Package session is one running notebook or program. It links the stages: it gives cells to the
// checker, lowers functions when they are first called, and is the host of the simulator's runtime.
package session

import (
	"context"
	"io"
	"maps"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/binding"
	"lanebook/internal/budget"
	"lanebook/internal/diag"
	"lanebook/internal/rich"
	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/stdlib"
	"lanebook/interp/internal/host/value"
	"lanebook/interp/internal/restrict"
	"lanebook/interp/internal/typecheck"
)

// grace is how long a stopped task may take to leave compiled code before its cell ends without it.
const grace = 50 * time.Millisecond

// An Output takes what a cell or a program shows. It is safe for concurrent use.
type Output interface {
	stdlib.Console
	Warn(*diag.Diagnostic)
	Display(rich.Bundle)
	Result(rich.Bundle)
}

// A Session runs one cell at a time, or one program.
type Session struct {
	machine *machine.Machine
	runtime binding.Runtime
	asImage func(dst unsafe.Pointer, x any) // stores a value in an image.Image
	output  atomic.Pointer[Output]
	epoch   atomic.Int64 // counts the cells that have compiled

	// lingering tells when a stopped cell has left compiled code. Nothing runs before that, since the call may still change data.
	lingering <-chan struct{}

	// mu guards the rest, and every unit. It is never held while the user's code runs.
	mu       sync.Mutex
	library  *stdlib.Library
	checker  *typecheck.Checker
	types    *value.Table
	env      *typecheck.Env
	slots    map[string]*slot
	compiled map[*typecheck.Def]*function // the notebook's functions whose code is up to date
	units    map[weak.Pointer[ssa.Program]]weak.Pointer[unit]
	common   *unit // has no code, and so keeps nothing alive: the origin of the types that outlast their cell
	sources  map[*typecheck.Source]*unit
	started  int // the source packages that have been initialised
	tasks    map[weak.Pointer[machine.Task]]bool
	closed   bool

	instances instanceCache
	homes     typecheck.Homes
}

// New returns a session for the program with the given name, which imports packages of its own from dir.
func New(name, dir string, limits Limits, newRuntime func(binding.Host) binding.Runtime) *Session {
	s := &Session{
		machine: machine.New(), env: typecheck.NewEnv(), slots: map[string]*slot{}, compiled: map[*typecheck.Def]*function{},
		units: map[weak.Pointer[ssa.Program]]weak.Pointer[unit]{}, sources: map[*typecheck.Source]*unit{},
		tasks: map[weak.Pointer[machine.Task]]bool{}, homes: typecheck.Homes{},
	}
	s.machine.Meter, s.machine.Alone = budget.New(limits.Budgets), limits.Restricted
	s.runtime = newRuntime(host{s})
	s.library = stdlib.New(name, s.runtime, host{s}, s.machine.Meter)
	s.checker, s.types = typecheck.New(s.library, dir), value.NewTable(s.library.Type)
	if limits.Restricted {
		p := restrict.New(dir)
		s.library.Restrict(p, dir)
		s.checker.Restrict(p)
	}
	s.common = s.newUnit(nil)
	s.bindDisplay()
	return s
}

// Name keeps the text of a cell for quoting, and returns a file name that no other text has.
func (s *Session) Name(count int, text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checker.Name(count, text)
}

// Cell runs the Go of a cell that has a Name. Its error is a *diag.Diagnostic, a *machine.Exit or machine.ErrInterrupted.
func (s *Session) Cell(ctx context.Context, name, code string, out Output) error {
	if s.output.Swap(&out) == nil {
		s.machine.Stray = func(d *diag.Diagnostic) { _, _ = io.WriteString(host{s}.Stderr(), d.Render(s.Line)+"\n") }
	}
	var began atomic.Bool
	err := s.run(ctx, func() ([]machine.Callee, *diag.Diagnostic) {
		cell, fault := s.checker.Cell(s.env, name, code)
		if fault != nil {
			return nil, fault
		}
		began.Store(true)
		return s.commit(cell), nil
	})
	if began.Load() {
		s.runtime.Ended(err != nil)
	}
	return err
}

// Program runs a program, and then stops its goroutines. Its error is like that of Cell.
func (s *Session) Program(ctx context.Context, name string, src []byte, out Output) error {
	s.output.Store(&out)
	s.library.Randomize()
	defer func() { s.machine.Current().Stop(machine.ErrInterrupted) }()
	return s.run(ctx, func() ([]machine.Callee, *diag.Diagnostic) {
		checked, fault := s.checker.Program(name, src)
		if fault != nil {
			return nil, fault
		}
		u := s.newUnit(checked)
		return []machine.Callee{u.function(u.Pkg.Func("init")), u.function(u.Pkg.Func("main"))}, nil
	})
}

// commit makes a cell's definitions the newest, and returns what runs its statements.
func (s *Session) commit(cell *typecheck.Cell) (run []machine.Callee) {
	if cell.Main != nil {
		u := s.newUnit(cell.Stmts)
		for _, def := range cell.Vars {
			def.Var.Addr = u.allocate(u.Pkg.Var(def.Name), def.Var.Pos)
		}
		run = append(run, u.newFunction(cell.Main, nil))
	}
	s.env = cell.Env
	s.epoch.Add(1)
	s.instances = instanceCache{funcs: map[string]*function{}}
	for _, slot := range s.slots {
		slot.current.Store(nil)
	}
	maps.DeleteFunc(s.compiled, func(def *typecheck.Def, fn *function) bool {
		return s.env.Lookup(def.Name) != def || s.env.Stale(fn.unit.Unit)
	})
	maps.DeleteFunc(s.units, func(_ weak.Pointer[ssa.Program], u weak.Pointer[unit]) bool { return u.Value() == nil })
	if cell.Decls != nil {
		s.homes.Add(cell.Decls)
	}
	if len(cell.Funcs) > 0 {
		u := s.newUnit(cell.Decls)
		for _, def := range cell.Funcs {
			s.adopt(def, u)
		}
	}
	return run
}

// prepare calls compile under the lock, and puts the initialisation of new packages before what it returns.
func (s *Session) prepare(compile func() ([]machine.Callee, *diag.Diagnostic)) (run []machine.Callee, fault *diag.Diagnostic) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			fault = untranslatable(diag.Pos{}, cause)
		}
	}()
	if s.closed {
		return nil, diag.Errorf(diag.Pos{}, diag.Unsupported, "the notebook has been reset since this was made").Help("run its cell again")
	}
	own, fault := compile()
	if fault != nil {
		return nil, fault
	}
	for ; s.started < len(s.checker.Sources); s.started++ {
		u := s.source(s.checker.Sources[s.started])
		run = append(run, u.function(u.Pkg.Func("init")))
	}
	return append(run, own...), nil
}

// untranslatable returns the error for a panic in checking or lowering, such as a type that package reflect refuses.
func untranslatable(at diag.Pos, cause any) *diag.Diagnostic {
	if d, ok := cause.(*diag.Diagnostic); ok {
		return d
	}
	return diag.Errorf(at, diag.UnsupportedGo, "cannot translate this code: %v", cause).Help("try a plainer way to write it")
}

// run compiles something and runs it as a new task.
func (s *Session) run(ctx context.Context, compile func() ([]machine.Callee, *diag.Diagnostic)) error {
	if ctx.Err() != nil {
		return machine.ErrInterrupted
	}
	if !s.outwait(ctx) {
		return machine.ErrInterrupted
	}
	callees, fault := s.prepare(compile)
	if fault != nil {
		return fault
	}
	task := s.begin()
	defer context.AfterFunc(ctx, func() { task.Stop(machine.ErrInterrupted) })()
	done := task.Start(func(f *machine.Frame) {
		for _, c := range callees {
			c.Call(f, nil, nil, nil)
		}
	})
	select {
	case err := <-done:
		if task.Context().Err() == nil {
			return err
		}
		s.linger(task)
		return err
	case <-task.Context().Done():
		s.linger(task)
	}
	select {
	case err := <-done:
		return err
	default:
		return context.Cause(task.Context())
	}
}

// linger gives the goroutines of a stopped task a moment to leave, and has the next cell wait for any that do not.
func (s *Session) linger(task *machine.Task) {
	select {
	case <-task.Gone():
	case <-time.After(grace):
		s.lingering = task.Gone()
		s.library.Unblock()
	}
}

// outwait waits for what lingers of a stopped task, and reports whether that has ended.
func (s *Session) outwait(ctx context.Context) bool {
	for notice := time.After(grace); s.lingering != nil; {
		select {
		case <-s.lingering:
			s.lingering = nil
			s.runtime.Ended(true)
		case <-notice:
			host{s}.out().Display(rich.Bundle{Volatile: true, Text: "Waiting for a compiled function that a stopped cell called: " +
				"it cannot be stopped, and may still change data. To give up on it, restart the kernel or run %reset."})
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// Line returns the source line at a position, or "".
func (s *Session) Line(at diag.Pos) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checker.Line(at)
}

// A shower shows the values of a cell's last expression.
type shower struct {
	s    *Session
	site *binding.Site
}

func (sh shower) Call(f *machine.Frame, _ []unsafe.Pointer, in, _ []machine.Reg) {
	values := *machine.At[[]any](f, in[0])
	f.Outside(func() {
		bundle := sh.s.draw(argument(sh.site, 0), values...)
		f.Poll()
		host{sh.s}.out().Result(sh.s.shows(bundle))
	})
}
