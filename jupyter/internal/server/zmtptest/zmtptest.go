// Package zmtptest connects tests to sockets on this machine.
package zmtptest

import (
	"net"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

// Patience is how long a test waits for what must happen. Only a failing test waits that long.
const Patience = 30 * time.Second

// Listen listens on a free port of the loopback address.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// Raw connects, and says nothing.
func Raw(t testing.TB, addr net.Addr) net.Conn {
	t.Helper()
	conn, err := net.Dial(addr.Network(), addr.String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	if err := conn.SetDeadline(time.Now().Add(Patience)); err != nil {
		t.Fatal(err)
	}
	return conn
}

// A Client is a connection with no queue of its own: it reads only when the test does.
type Client struct {
	*zmq4.Conn
	t testing.TB
}

// Dial connects as a socket of the given type.
func Dial(t testing.TB, addr net.Addr, kind zmq4.SocketType, identity string) Client {
	t.Helper()
	conn, err := zmq4.Open(Raw(t, addr), null.Security(), kind, zmq4.SocketIdentity(identity), false, nil)
	if err != nil {
		t.Fatal(err)
	}
	return Client{conn, t}
}

// Send sends a message.
func (c Client) Send(frames ...string) {
	c.t.Helper()
	if err := c.SendMsg(zmq4.NewMsgFromString(frames)); err != nil {
		c.t.Fatal(err)
	}
}

// Receive returns the next message.
func (c Client) Receive() []string {
	c.t.Helper()
	m, err := c.RecvMsg()
	if err != nil {
		c.t.Fatal(err)
	}
	frames := make([]string, len(m.Frames))
	for i, f := range m.Frames {
		frames[i] = string(f)
	}
	return frames
}
