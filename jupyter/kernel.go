// Package jupyter connects an [Interpreter] to Jupyter: it serves the wire protocol ([Kernel]),
// registers a kernelspec ([Installation]), and runs .ipynb files without Jupyter ([Notebook]).
//
// It knows nothing of how cells are evaluated.
package jupyter

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"lanebook/jupyter/internal/server/wire"
	"lanebook/jupyter/internal/server/zmtp"
)

// The limits that docs/reference/protocol.md states.
const (
	maxCell    = 1 << 20
	maxMessage = 32 << 20
	maxWaiting = 4096 // shell requests; clients that send more wait

	shutdownGrace = time.Second // for an interrupted cell to end
)

func defaultLimits() zmtp.Limits {
	return zmtp.Limits{
		Handshake: 10 * time.Second,
		Message:   maxMessage,
		Queue:     8 << 20,
		MaxQueue:  128 << 20,
		Stall:     2 * time.Second,
		StallSole: 30 * time.Second,
		Linger:    time.Second,
	}
}

// A Kernel offers an interpreter to Jupyter's clients.
type Kernel struct {
	Interpreter Interpreter
	Version     string           // of lanebook
	Interrupts  <-chan os.Signal // each one interrupts the running cell; may be nil
	Log         io.Writer        // takes a line for each message or client that is dropped; may be nil
}

// Serve listens where a connection file says, until a client asks for a shutdown or ctx is done.
// It returns an error only if it cannot start.
func (k Kernel) Serve(ctx context.Context, connectionFile string) error {
	conn, err := wire.ReadConnection(connectionFile)
	if err != nil {
		return err
	}
	session, err := wire.NewSession(conn.Scheme, conn.Key)
	if err != nil {
		return err
	}
	listeners, err := bind(conn)
	if err != nil {
		return err
	}
	k.serve(ctx, session, listeners, defaultLimits())
	return nil
}

// bind claims all of a connection's ports, or none.
func bind(conn wire.Connection) (listeners [5]net.Listener, err error) {
	for i, port := range conn.Ports() {
		if listeners[i], err = zmtp.Bind(conn.Address(port)); err != nil {
			for _, l := range listeners[:i] {
				l.Close()
			}
			return listeners, err
		}
	}
	return listeners, nil
}

// A server is a kernel while it serves.
type server struct {
	Kernel
	log     *log.Logger
	session *wire.Session
	iopub   *zmtp.Publisher
	stdin   *zmtp.Socket
	output  batcher
	panels  panels
	history history

	done <-chan struct{} // closed on shutdown
	stop context.CancelFunc

	waiting chan request  // from the shell channel
	answers chan request  // from the stdin channel
	asking  chan struct{} // holds a token while an input_request is open

	// Only the shell loop uses these.
	count    int // the number in the latest prompt
	aborting int // how many of the waiting requests were sent before a cell failed

	mu        sync.Mutex
	running   context.Context // of the running cell; never done between cells
	interrupt context.CancelFunc
}

// A request is a message, and the client to which its reply goes.
type request struct {
	*wire.Message
	from *zmtp.Peer
}

// serve takes the listeners in the order of wire.Connection.Ports.
func (k Kernel) serve(ctx context.Context, session *wire.Session, listeners [5]net.Listener, limits zmtp.Limits) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{
		Kernel:  k,
		log:     newLog(ctx, k.Log),
		session: session,
		done:    ctx.Done(),
		stop:    stop,
		waiting: make(chan request, maxWaiting),
		answers: make(chan request, 16),
		asking:  make(chan struct{}, 1),
	}
	s.endCell()
	s.iopub = zmtp.NewPublisher(listeners[3], limits, s.log, s.welcome)
	s.status(nil, "starting")
	s.stdin = zmtp.NewRouter(listeners[2], limits, s.log, s.verified("stdin", s.answered))
	sockets := []*zmtp.Socket{
		s.iopub.Socket,
		s.stdin,
		zmtp.NewRouter(listeners[0], limits, s.log, s.verified("shell", s.enqueue)),
		zmtp.NewRouter(listeners[1], limits, s.log, s.verified("control", func(r request) { s.handle(r, s.control) })),
		zmtp.NewRouter(listeners[4], limits, s.log, echo),
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		s.shellLoop()
	}()

	for ctx.Err() == nil {
		select {
		case <-k.Interrupts:
		case <-ctx.Done():
		}
		s.interruptCell()
	}
	select {
	case <-ended:
	case <-time.After(shutdownGrace):
	}
	s.output.flush()
	var closing sync.WaitGroup
	for _, socket := range sockets {
		closing.Go(socket.Close)
	}
	closing.Wait()
}

// echo is the heartbeat.
func echo(m zmtp.Message) {
	if m.Excess == nil {
		m.From.Send(m.Frames)
	}
}

// verified returns a handler that passes on only the messages that are rightly signed and new.
func (s *server) verified(channel string, next func(request)) func(zmtp.Message) {
	return func(m zmtp.Message) {
		msg, err := s.session.Decode(m.Frames, m.Excess)
		if err != nil {
			s.log.Printf("%s: dropped a message: %v", channel, err)
			return
		}
		next(request{Message: msg, from: m.From})
	}
}

func (s *server) enqueue(r request) {
	select {
	case s.waiting <- r:
	case <-s.done:
	}
}

// shellLoop handles the requests of all clients, one at a time.
func (s *server) shellLoop() {
	for !s.stopped() {
		select {
		case r := <-s.waiting:
			abort := s.aborting > 0
			if abort {
				s.aborting--
			}
			if r.Type == "execute_request" {
				s.execute(r, abort)
			} else {
				s.handle(r, s.shell)
			}
		case <-s.done:
		}
	}
}

func (s *server) stopped() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// startCell returns the context of a cell that is about to run.
//
// Only an interrupt or a shutdown cancels it: goroutines that a cell starts outlive the cell.
func (s *server) startCell() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running, s.interrupt = context.WithCancel(context.Background())
	if s.stopped() {
		s.interrupt()
	}
	return s.running
}

func (s *server) endCell() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running, s.interrupt = context.Background(), func() {}
}

func (s *server) interruptCell() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interrupt()
}

// pace holds up a producer of output while a client is behind, except after an interrupt.
func (s *server) pace() {
	s.mu.Lock()
	ctx := s.running
	s.mu.Unlock()
	s.iopub.Pace(ctx)
}

// publish sends a message to every subscriber. parent may be nil.
func publish[T any](s *server, parent *wire.Message, msgType string, content T) {
	frames, _ := wire.Encode(s.session, [][]byte{[]byte(msgType)}, parent, msgType, content)
	s.iopub.Publish(frames)
}

// reply answers r, if it is a request.
func reply[T any](s *server, r request, content T) {
	if name, ok := strings.CutSuffix(r.Type, "_request"); ok {
		frames, _ := wire.Encode(s.session, r.Route, r.Message, name+"_reply", content)
		r.from.Send(frames)
	}
}

func (s *server) status(parent *wire.Message, state string) {
	publish(s, parent, "status", map[string]string{"execution_state": state})
}

// welcome tells a subscriber that it will miss nothing from now on.
func (s *server) welcome(topic string) [][]byte {
	frames, _ := wire.Encode(s.session, [][]byte{[]byte(topic)}, nil, "iopub_welcome", map[string]string{"subscription": topic})
	return frames
}

func mebibytes(n int) string { return fmt.Sprintf("%d MiB", n>>20) }
