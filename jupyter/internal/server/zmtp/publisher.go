package zmtp

// This file broadcasts. Each message joins the queue of every subscriber, and the producer is made to wait while
// one of those is behind. A subscriber that has stopped reading is disconnected, sooner if it holds up another.

import (
	"context"
	"fmt"
	"log"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-zeromq/zmq4"
)

// The first byte of a subscriber's message.
const (
	cancel    = 0
	subscribe = 1
)

const (
	maxTopics = 64
	maxTopic  = 255
)

// A Publisher is an XPUB socket that never skips a message: a subscriber gets
// them all, in order, or is disconnected for having stopped reading.
type Publisher struct {
	*Socket
	welcome func(topic string) [][]byte

	// The first subscriber also gets what was published before it came, up to
	// Limits.Queue: a client's sockets connect in no particular order.
	// Guarded by mu.
	joined    bool
	early     []packet
	earlyCost int
}

// NewPublisher serves an XPUB socket on l. Each new subscription is first sent
// the message that welcome returns, which must not call the Publisher.
func NewPublisher(l net.Listener, limits Limits, log *log.Logger, welcome func(topic string) [][]byte) *Publisher {
	b := &Publisher{welcome: welcome}
	b.Socket = newSocket(zmq4.XPub, l, limits, log, b.subscription)
	go b.accept()
	return b
}

func (b *Publisher) subscription(m Message) {
	if m.Excess != nil || len(m.Frames) != 1 || len(m.Frames[0]) == 0 {
		return
	}
	p, verb, topic := m.From, m.Frames[0][0], string(m.Frames[0][1:])
	b.mu.Lock()
	defer b.mu.Unlock()
	switch i := slices.Index(p.topics, topic); {
	case verb == cancel && i >= 0:
		p.topics = slices.Delete(p.topics, i, i+1)
	case verb != subscribe:
	case len(p.topics) == maxTopics || len(topic) > maxTopic:
		b.drop(p, fmt.Errorf("it wants more than %d topics, or one of more than %d bytes", maxTopics, maxTopic))
	default:
		p.topics = append(p.topics, topic)
		p.enqueue(packet{frames: b.welcome(topic)})
		for _, k := range b.early {
			p.offer(k)
		}
		b.joined, b.early = true, nil
	}
}

// offer queues k if p subscribes to its topic. socket.mu is held.
func (p *Peer) offer(k packet) {
	topic := string(k.frames[0])
	if slices.ContainsFunc(p.topics, func(prefix string) bool { return strings.HasPrefix(topic, prefix) }) {
		p.enqueue(k)
	}
}

// Publish queues a message, whose first frame is its topic, for each subscriber.
// It never waits; a caller that may publish without end must also call Pace.
func (b *Publisher) Publish(frames [][]byte) {
	k := packet{frames: frames}
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.joined && b.earlyCost <= b.limits.Queue {
		b.early = append(b.early, k)
		b.earlyCost += k.cost()
	}
	for _, p := range slices.Clone(b.peers) {
		p.offer(k)
	}
}

// Pace waits until no subscriber is behind, or ctx is done.
// It disconnects those that are behind and have stopped reading.
func (b *Publisher) Pace(ctx context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !b.closed && ctx.Err() == nil {
		i := slices.IndexFunc(b.peers, (*Peer).behind)
		if i < 0 {
			return
		}
		limit := b.limits.StallSole
		if slices.ContainsFunc(b.peers, func(p *Peer) bool { return len(p.topics) > 0 && !p.behind() }) {
			limit = b.limits.Stall
		}
		p := b.peers[i]
		if left := limit - time.Since(p.progress); left > 0 {
			b.wait(ctx.Done(), time.After(left))
		} else {
			b.drop(p, fmt.Errorf("it has read no output for %v", limit))
		}
	}
}
