package jupyter

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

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

// execute handles an execute_request, from busy to idle. If abort is set it runs nothing.
func (s *server) execute(r request, abort bool) {
	// A client may interrupt as soon as it sees busy.
	ctx := s.startCell()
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

func (s *server) runRequest(ctx context.Context, r request, result *executeReply) {
	c := executeRequest{StoreHistory: true, AllowStdin: true, StopOnError: true}
	err := decode(r.Message, &c)
	if c.StoreHistory && !c.Silent {
		s.count++
	}

	out, live := s.newFrontend(r.Message, c)
	open, closeInput := context.WithCancel(context.Background())
	if c.AllowStdin {
		out.input = func(ctx context.Context, prompt string) (string, error) {
			out.locked(live.forget) // the client shows the question and the answer
			return s.ask(ctx, open, r, prompt)
		}
	}

	var failure *Failure
	if err != nil {
		failure = refusal(err)
	} else {
		out.pages = &result.Payload
		s.history.record(c, out)
		if !c.Silent && len(c.Code) <= maxCell {
			publish(s, r.Message, "execute_input", executeInput{c.Code, s.count})
		}
		failure = runCell(ctx, s.Interpreter, c.Code, out)
	}
	closeInput()
	out.locked(live.end)

	if failure != nil {
		if c.StopOnError && !c.Silent {
			s.abortWaiting()
		}
		out.show(failureOutput(failure))
		result.Status, result.errorContent = "error", failureContent(failure)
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
		if s.aborting = len(s.waiting); s.aborting == before {
			return
		}
	}
}

// evaluate returns the value of one of a request's user_expressions.
func (s *server) evaluate(ctx context.Context, expression string) notebook.Content {
	value := notebook.Output{Type: notebook.Display}
	out := &frontend{batcher: new(batcher), count: s.count, emit: func(o notebook.Output) {
		if o.Type == notebook.Result {
			value.Bundle = o.Bundle
		}
	}}
	if failure := runCell(ctx, s.Interpreter, expression, out); failure != nil {
		value = failureOutput(failure)
	}
	content := value.Content()
	content["status"] = json.RawMessage(`"ok"`)
	if value.Type == notebook.Error {
		content["status"] = json.RawMessage(`"error"`)
	}
	return content
}
