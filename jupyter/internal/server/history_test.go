package server

import (
	"strings"
	"testing"

	"lanebook/jupyter/internal/frontend"
)

func TestHistory(t *testing.T) {
	_, c := start(t)
	for _, cell := range [][]string{{"value 7"}, {"out é"}, {"value 8", `"store_history":false`}, {"value 9", `"silent":true`}, {"value 7"}} {
		c.expect(c.shell, c.execute(cell[0], cell[1:]...), "execute_reply *")
	}
	for _, test := range []struct{ content, want string }{
		{`"tail","n":2`, `[[1,2,"out é"],[1,3,"value 7"]]`},
		{`"tail","n":0`, `[]`},
		{`"tail","n":9,"output":true`, `[[1,1,["value 7","7"]],[1,2,["out é",null]],[1,3,["value 7","7"]]]`},
		{`"range","session":0,"start":2,"stop":3`, `[[1,2,"out é"]]`},
		{`"range","session":1,"start":3,"stop":null`, `[[1,3,"value 7"]]`},
		{`"range","session":-1,"start":1`, `[]`},
		{`"search","pattern":"v*"`, `[[1,1,"value 7"],[1,3,"value 7"]]`},
		{`"search","pattern":"v*","unique":true`, `[[1,3,"value 7"]]`},
		{`"search","pattern":"out ?"`, `[[1,2,"out é"]]`},
		{`"search","pattern":"out ."`, `[]`},
	} {
		id := send(c.shell, "history_request", `{"hist_access_type":`+test.content+`}`)
		c.expect(c.shell, id, `history_reply {"status":"ok","history":`+test.want+`}`)
	}
	c.expect(c.shell, send(c.shell, "history_request", `{"hist_access_type":"all"}`), `history_reply {"status":"error",*not tail, range or search*`)
}

func TestHistoryIsBounded(t *testing.T) {
	for code, want := range map[string]int{"x": maxHistory, strings.Repeat("x", frontend.MaxCode): maxHistoryText / frontend.MaxCode} {
		var h history
		for i := range want + 5 {
			h.add(i, code)
		}
		if len(h.entries) != want || h.entries[0].count != 5 {
			t.Errorf("kept %d cells from %d on, want %d from 5 on", len(h.entries), h.entries[0].count, want)
		}
	}
}
