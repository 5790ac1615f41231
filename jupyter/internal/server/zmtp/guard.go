package zmtp

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// The framing of https://rfc.zeromq.org/spec/23/.
const (
	greetingSize = 64

	flagMore    = 1
	flagLong    = 2
	flagCommand = 4
)

// A client that passes one of these is broken, and is disconnected.
const (
	maxFrames  = 1024
	maxCommand = 4 << 10
	maxFrame   = 1 << 31
)

var errExcess = errors.New("message is over the limit")

// A guard passes on a ZMTP stream unchanged, but looks at each frame header first:
// zmq4 allocates whatever length a header claims.
type guard struct {
	r     *bufio.Reader
	limit int64 // of a message
	ready bool  // the first frame, which must be a command, has passed

	pass   int64 // bytes before the next header
	frames int   // of the message so far
	size   int64 // likewise
}

func newGuard(r io.Reader, limit int) *guard {
	return &guard{r: bufio.NewReader(r), limit: int64(limit), pass: greetingSize}
}

// Read returns errExcess, having consumed nothing, at a frame that would take its message over the limit.
func (g *guard) Read(b []byte) (int, error) {
	if g.pass == 0 {
		h, err := g.peek()
		if err != nil {
			return 0, err
		}
		if h.flags&flagCommand == 0 && g.size+h.body > g.limit {
			return 0, errExcess
		}
		g.count(h)
		g.pass = int64(h.size) + h.body
	}
	n, err := g.r.Read(b[:min(int64(len(b)), g.pass)])
	g.pass -= int64(n)
	return n, err
}

// A header is the start of a frame.
type header struct {
	flags byte
	size  int
	body  int64
}

// peek checks and returns the next header, without consuming it.
func (g *guard) peek() (header, error) {
	b, err := g.r.Peek(2)
	if err != nil {
		return header{}, err
	}
	h, body := header{flags: b[0], size: 2}, uint64(b[1])
	if h.flags&flagLong != 0 {
		h.size = 9
		if b, err = g.r.Peek(h.size); err != nil {
			return header{}, err
		}
		body = binary.BigEndian.Uint64(b[1:])
	}
	command := h.flags&flagCommand != 0
	switch {
	case body > maxFrame || command && body > maxCommand:
		return header{}, fmt.Errorf("a frame claims %d bytes", body)
	case g.frames == maxFrames:
		return header{}, fmt.Errorf("a message has more than %d frames", maxFrames)
	case command && (g.frames > 0 || h.flags&flagMore != 0):
		return header{}, errors.New("a command is part of a message")
	case !command && !g.ready:
		return header{}, errors.New("a message came before the handshake")
	}
	h.body = int64(body)
	return h, nil
}

// count records that the frame with header h is passing.
func (g *guard) count(h header) {
	g.ready = true
	g.frames++
	g.size += h.body
	if h.flags&flagMore == 0 {
		g.frames, g.size = 0, 0
	}
}

// atCommand waits for the next message or command, and says which it is.
func (g *guard) atCommand() (bool, error) {
	h, err := g.peek()
	return h.flags&flagCommand != 0, err
}

// skipMessage discards the rest of a message after errExcess. visit may read the first frame of it.
func (g *guard) skipMessage(visit func(io.Reader)) error {
	for first := true; first || g.frames > 0; first = false {
		h, err := g.peek()
		if err != nil {
			return err
		}
		g.count(h)
		if _, err := g.r.Discard(h.size); err != nil {
			return err
		}
		body := io.LimitReader(g.r, h.body)
		if first {
			visit(body)
		}
		if _, err := io.Copy(io.Discard, body); err != nil {
			return err
		}
	}
	return nil
}
