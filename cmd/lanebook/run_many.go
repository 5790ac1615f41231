package main

// This file runs notebooks side by side, each in a process of its own.

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"time"
)

const (
	// grace is how long a child may take to save its work and leave, once it should have stopped.
	grace = 10 * time.Second

	// maxPrinted bounds the text that is kept of a child until its turn comes.
	maxPrinted = 64 << 20
)

// runMany runs the notebooks, and prints what became of each in their order. It returns the highest status.
func (c console) runMany(ctx context.Context, paths []string, o *runOptions) (status int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel()

	waiting, ended := make(chan int, len(paths)), make([]chan *child, len(paths))
	for i := range paths {
		waiting <- i
		ended[i] = make(chan *child, 1)
	}
	close(waiting)
	for range min(o.jobs, len(paths)) {
		workers.Go(func() {
			for i := range waiting {
				ended[i] <- runChild(ctx, self, paths[i], o)
			}
		})
	}
	for _, next := range ended {
		ch := <-next
		if err := ch.print(c, o); err != nil {
			return 0, err
		}
		status = max(status, ch.status)
	}
	return status, nil
}

// A child is a process that has run one notebook.
type child struct {
	path   string
	status int
	output transcript
	lost   *report // stands in for the child's own word, if it gave none
}

func runChild(ctx context.Context, self, path string, o *runOptions) *child {
	ch := &child{path: path}
	if !o.json { // a report is bounded by the child, and worthless if it is cut
		ch.output.limit = maxPrinted
	}
	deadline := ctx
	if o.timeout > 0 { // the child keeps the time itself, unless it is stuck
		var cancel context.CancelFunc
		deadline, cancel = context.WithTimeout(ctx, o.timeout+grace)
		defer cancel()
	}
	cmd := exec.CommandContext(deadline, self, slices.Concat([]string{"run"}, o.given, []string{"--child", "--", path})...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = transcriber{&ch.output, false}, transcriber{&ch.output, true}, grace
	leash, err := cmd.StdinPipe() // see obey
	if err == nil {
		cmd.Cancel = leash.Close
		err = cmd.Run()
	}
	ch.status = cmd.ProcessState.ExitCode()
	if ch.spoke(o.json) {
		return ch
	}
	ch.lost = newReport(path)
	switch {
	case ctx.Err() != nil:
		ch.lost.Status = statusInterrupted
	case deadline.Err() != nil:
		ch.lost.timedOut(o.timeout)
	case cmd.ProcessState == nil:
		ch.lost.Status, ch.lost.Error = statusCrashed, fmt.Sprintf("its process did not start: %v", err)
	default:
		cause := fatal.Find(ch.output.stream(true))
		if cause == nil {
			cause = []byte(cmd.ProcessState.String())
		}
		ch.lost.Status, ch.lost.Error = statusCrashed, fmt.Sprintf("its process died (%s)", cause)
	}
	ch.status = ch.lost.Status.exit()
	return ch
}

// fatal matches the line in which Go's runtime says why it ends a process.
var fatal = regexp.MustCompile(`(?m)^(fatal error: |panic: |SIG[A-Z]+: ).*`)

// spoke reports whether the child ended of its own accord, and said what it had to.
func (ch *child) spoke(asJSON bool) bool {
	if asJSON {
		var r report
		return json.Unmarshal(ch.report(), &r) == nil && r.Version == reportVersion && r.Status.exit() == ch.status
	}
	// Go's runtime shares a status with a bad call.
	return ch.status == exitOK || ch.status == exitUserError || ch.status == exitInterrupted ||
		ch.status == exitBadCall && !fatal.Match(ch.output.stream(true))
}

// report returns the last line of the child's standard output. A cell can have written before it, by opening /dev/stdout.
func (ch *child) report() []byte {
	text := ch.output.stream(false)
	return text[bytes.LastIndexByte(bytes.TrimSuffix(text, []byte("\n")), '\n')+1:]
}

func (ch *child) print(c console, o *runOptions) (err error) {
	switch {
	case o.json && ch.lost != nil:
		return ch.lost.write(c.stdout)
	case o.json:
		_, err = c.stdout.Write(ch.report())
		return err
	}
	if !o.check && slices.ContainsFunc(ch.output.parts, func(p part) bool { return !p.stderr }) {
		_, err = fmt.Fprintf(c.stdout, "==> %s <==\n", ch.path)
	}
	for _, p := range ch.output.parts {
		if p.stderr {
			_, _ = c.stderr.Write(p.text) // there is nowhere to tell of a failure
		} else if err == nil {
			_, err = c.stdout.Write(p.text)
		}
	}
	if ch.output.cut {
		fmt.Fprintf(c.stderr, "\nlanebook: %s: only the first %d MiB of its output are shown\n", ch.path, maxPrinted>>20)
	}
	if ch.lost != nil && ch.lost.Error != "" {
		fmt.Fprintf(c.stderr, "lanebook: %s: %s\n", ch.path, ch.lost.Error)
	}
	return err
}

// obey returns the context of a child, which is cancelled when its standard input ends. The parent
// closes that to interrupt it, and the system does if the parent dies. So no child is left running.
func obey(ctx context.Context, leash io.Reader) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, leash) // an error ends it as well
		cancel()
		time.Sleep(grace)
		os.Exit(exitInterrupted)
	}()
	return ctx
}

// A transcript keeps what a process prints on both streams, in the order in which it arrives.
type transcript struct {
	mu          sync.Mutex
	parts       []part
	size, limit int // a limit of 0 is none
	cut         bool
}

type part struct {
	stderr bool
	text   []byte
}

// stream returns all of one stream, once the process has ended.
func (t *transcript) stream(stderr bool) (text []byte) {
	for _, p := range t.parts {
		if p.stderr == stderr {
			text = append(text, p.text...)
		}
	}
	return text
}

// A transcriber is one stream of a transcript.
type transcriber struct {
	*transcript
	stderr bool
}

func (t transcriber) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.size += len(b); t.limit > 0 && t.size > t.limit {
		t.cut = true
	} else {
		t.parts = append(t.parts, part{t.stderr, bytes.Clone(b)})
	}
	return len(b), nil
}
