package server

// This file handles an execute_request: it announces the code, runs it with a front end that publishes the outputs,
// and replies. After a failure, the requests that were already on their way are aborted.

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"lanebook/internal/repl"
	"lanebook/internal/rich"
	"lanebook/jupyter/internal/frontend"
	"lanebook/jupyter/internal/notebook"
)

type executeRequest struct {
	Code         string            `json:"code"`
	Silent       bool              `json:"silent"`
	StoreHistory bool              `json:"store_history"`
	Expressions  map[string]string `json:"user_expressions"`
	AllowStdin   bool              `json:"allow_stdin"`
	StopOnError  bool              `json:"stop_on_error"`
}

type executeInput struct {
	Code  string `json:"code"`
	Count int    `json:"execution_count"`
}

type executeReply struct {
	Status      string                      `json:"status"`
	Count       int                         `json:"execution_count"`
	Expressions map[string]notebook.Content `json:"user_expressions"`
	Payload     []pagePayload               `json:"payload"`
	*errorContent
}

// A pagePayload is the part of an execute_reply that opens the pager.
type pagePayload struct {
	Source string          `json:"source"`
	Data   json.RawMessage `json:"data"`
	Start  int             `json:"start"`
}

// execute handles an execute_request, from busy to idle. If abort is set it runs nothing.
func (s *server) execute(r request, abort bool) {
	ctx := s.startCell() // a client may interrupt as soon as it sees busy
	s.status(r.Message, "busy")
	result := executeReply{Status: "aborted", Expressions: map[string]notebook.Content{}, Payload: []pagePayload{}}
	if !abort {
		s.runRequest(ctx, r, &result)
	}
	result.Count = s.count
	s.endCell()
	reply(s, r, result)
	s.status(r.Message, "idle")
}

// runRequest runs the code of r, and then its user_expressions, and fills in the reply.
func (s *server) runRequest(ctx context.Context, r request, result *executeReply) {
	c := executeRequest{StoreHistory: true, AllowStdin: true, StopOnError: true}
	err := decode(r, &c)
	stored := c.StoreHistory && !c.Silent
	if stored {
		s.count++
	}
	out := s.newLiveCell(r, c)
	out.OnPage = func(b rich.Bundle) { result.Payload = append(result.Payload, pagePayload{"page", mimeBundle(b), 0}) }

	if err == nil && !c.Silent && len(c.Code) <= frontend.MaxCode {
		if stored {
			s.history.add(s.count, c.Code)
			out.inHistory = true
		}
		publish(s, r.Message, "execute_input", executeInput{c.Code, s.count})
	}
	var failure *repl.Failure
	if err == nil {
		failure = out.Execute(ctx, s.Interpreter, c.Code, &out.Cell)
	} else {
		failure = frontend.Refusal(err)
	}
	out.end()

	if failure != nil {
		if c.StopOnError && !c.Silent {
			s.abortWaiting()
		}
		out.Show(frontend.ErrorOutput(failure))
		result.Status, result.errorContent = "error", describe(failure)
		return
	}
	result.Status = "ok"
	for _, name := range slices.Sorted(maps.Keys(c.Expressions)) {
		result.Expressions[name] = s.evaluate(ctx, c.Expressions[name])
	}
}

// abortWaiting marks the requests that were sent before any client could know that a cell failed.
//
// A cell can fail faster than "run all" delivers the cells after it, so first the
// shell must have been quiet for a moment.
func (s *server) abortWaiting() {
	const quiet, tries = 25 * time.Millisecond, 40
	for range tries {
		before := len(s.waiting)
		time.Sleep(quiet)
		s.aborting = len(s.waiting)
		if s.aborting == before {
			return
		}
	}
}

// evaluate returns the value of one of a request's user_expressions. Its other outputs are dropped.
func (s *server) evaluate(ctx context.Context, expression string) notebook.Content {
	value, status := notebook.Output{Type: notebook.Display}, "ok"
	out := &frontend.Cell{Batcher: new(frontend.Batcher), Count: s.count}
	out.Emit = func(o notebook.Output) {
		if o.Type == notebook.Result {
			value.Bundle = o.Bundle
		}
	}
	failure := out.Execute(ctx, s.Interpreter, expression, out)
	if failure != nil {
		value, status = frontend.ErrorOutput(failure), "error"
	}
	content := value.Content()
	content["status"] = toJSON(status)
	return content
}
