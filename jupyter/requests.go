package jupyter

import (
	"encoding/json"
	"errors"
	"fmt"

	"lanebook/internal/diag"
	"lanebook/jupyter/internal/server/wire"
)

// handle runs a handler between the busy and idle of its request, and replies with the error, if any.
func (s *server) handle(r request, handler func(request) error) {
	s.status(r.Message, "busy")
	err := handler(r)
	if err != nil {
		s.log.Printf("refused %.80q: %v", r.Type, err)
		reply(s, r, errorReply{"error", failureContent(refusal(err))})
	}
	s.status(r.Message, "idle")
	if r.Type == "shutdown_request" && err == nil {
		s.stop()
	}
}

// control handles a request without waiting for the running cell.
func (s *server) control(r request) error {
	switch r.Type {
	case "kernel_info_request":
		reply(s, r, s.info())
	case "interrupt_request":
		s.interruptCell()
		reply(s, r, json.RawMessage(`{"status":"ok"}`))
	case "shutdown_request":
		var c struct {
			Status  string `json:"status"`
			Restart bool   `json:"restart"`
		}
		if err := decode(r.Message, &c); err != nil {
			return err
		}
		c.Status = "ok"
		reply(s, r, c)
		publish(s, r.Message, "shutdown_reply", c)
	default:
		return errors.New("this kernel does not handle it on this channel")
	}
	return nil
}

// shell handles a request other than execute, between cells.
func (s *server) shell(r request) error {
	switch r.Type {
	case "is_complete_request":
		return s.isComplete(r)
	case "complete_request":
		return s.complete(r)
	case "inspect_request":
		return s.inspect(r)
	case "history_request":
		return s.recall(r)
	case "comm_info_request":
		return s.commInfo(r)
	case "comm_open":
		// The protocol's answer to a target that is not known.
		var c struct {
			ID   string   `json:"comm_id"`
			Data struct{} `json:"data"`
		}
		if err := decode(r.Message, &c); err != nil {
			return err
		}
		publish(s, r.Message, "comm_close", c)
	case "comm_msg", "comm_close":
		return s.commMessage(r)
	default:
		return s.control(r)
	}
	return nil
}

func (s *server) isComplete(r request) error {
	var c struct {
		Code string `json:"code"`
	}
	if err := decode(r.Message, &c); err != nil {
		return err
	}
	// A cell over the limit is passed as complete, so that the console sends it and shows the refusal.
	status, indent := Complete, ""
	if len(c.Code) <= maxCell {
		if f := protect(func() { status, indent = s.Interpreter.IsComplete(c.Code) }); f != nil {
			s.log.Print(failureText(f))
			status = "unknown"
		}
	}
	content := map[string]string{"status": string(status)}
	if status == Incomplete {
		content["indent"] = indent
	}
	reply(s, r, content)
	return nil
}

// decode reads the content of m into c, whose fields hold the defaults.
func decode[T any](m *wire.Message, c *T) error {
	if m.TooLarge {
		return diag.Errorf(diag.Pos{}, diag.Budget, "the message is larger than the limit of %s", mebibytes(maxMessage)).
			Help("keep large data in a file, and read it from there")
	}
	if err := json.Unmarshal(m.Content, c); err != nil {
		return fmt.Errorf("malformed %s: %w", m.Type, err)
	}
	return nil
}

type errorContent struct {
	Name      string   `json:"ename"`
	Message   string   `json:"evalue"`
	Traceback []string `json:"traceback"`
}

type errorReply struct {
	Status string `json:"status"`
	*errorContent
}

// languageInfo describes the language of cells, to a front end and in a notebook's metadata.
func languageInfo() map[string]string {
	return map[string]string{
		"name":            language,
		"version":         "1.26",
		"mimetype":        "text/x-go",
		"file_extension":  ".go",
		"pygments_lexer":  "go",
		"codemirror_mode": "go",
	}
}

type kernelInfo struct {
	Status         string            `json:"status"`
	Protocol       string            `json:"protocol_version"`
	Implementation string            `json:"implementation"`
	Version        string            `json:"implementation_version"`
	Language       map[string]string `json:"language_info"`
	Banner         string            `json:"banner"`
	Debugger       bool              `json:"debugger"`
	HelpLinks      [0]struct{}       `json:"help_links"`
}

func (s *server) info() kernelInfo {
	return kernelInfo{
		Status:         "ok",
		Protocol:       wire.Version,
		Implementation: kernelName,
		Version:        s.Version,
		Language:       languageInfo(),
		Banner:         fmt.Sprintf("lanebook %s: Go on a simulated GPU or FPGA", s.Version),
	}
}
