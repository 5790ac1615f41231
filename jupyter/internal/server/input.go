package server

// This file asks a client for a line of input, on the stdin channel. One question is open at a time.

import (
	"cmp"
	"context"
	"io"
	"time"

	"lanebook/jupyter/internal/server/wire"
)

// stdinGrace is how long a client has to connect its stdin channel, once a cell asks for input.
const stdinGrace = 2 * time.Second

type inputRequest struct {
	Prompt   string `json:"prompt"`
	Password bool   `json:"password"`
}

// ask gets a line from the client that sent the cell. It gives up when ctx is done or the cell ends.
func (c *liveCell) ask(ctx context.Context, prompt string) (string, error) {
	c.Locked(c.forget) // the client shows the question and the answer
	s, r := c.server, c.request
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.open, stop)()
	gaveUp := func() (string, error) { return "", cmp.Or(ctx.Err(), io.EOF) }

	select {
	case s.asking <- struct{}{}:
		defer func() { <-s.asking }()
	case <-waiting.Done():
		return gaveUp()
	}

	// A client's stdin channel has the same identity as its shell channel.
	grace, cancel := context.WithTimeout(waiting, stdinGrace)
	defer cancel()
	client := s.stdin.Await(grace, r.from.Identity)
	if client == nil || c.open.Err() != nil {
		return gaveUp()
	}
	for len(s.answers) > 0 {
		<-s.answers // to questions that were interrupted
	}
	frames, id := wire.Encode(s.session, r.Route, r.Message, "input_request", noMetadata, inputRequest{Prompt: prompt})
	client.Send(frames)
	for {
		select {
		case <-waiting.Done():
			return gaveUp()
		case answer := <-s.answers:
			// Clients differ in which parent they give, if any.
			ours := answer.ParentID == "" || answer.ParentID == id || answer.ParentID == r.ID
			if ours && answer.from.Identity == client.Identity {
				return inputValue(answer)
			}
		}
	}
}

func inputValue(answer request) (string, error) {
	const endOfFile = "\x04" // what a console sends for Ctrl-D
	var c struct {
		Value string `json:"value"`
	}
	if err := decode(answer, &c); err != nil {
		return "", err
	}
	if c.Value == endOfFile {
		return "", io.EOF
	}
	return c.Value, nil
}

// takeAnswer handles a message from the stdin channel.
func (s *server) takeAnswer(r request) {
	if r.Type != "input_reply" {
		return
	}
	select {
	case s.answers <- r:
	default:
		s.log.Print("stdin: dropped an answer to no question")
	}
}
