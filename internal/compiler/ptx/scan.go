package ptx

// This file cuts the text into tokens: words, which take in their dots, strings, and single marks.

import (
	"strconv"
	"strings"

	"lanebook/internal/diag"
)

type scanner struct {
	name, text string
	offset     int // after the token
	line       int
	lineStart  int

	token string // "" at the end
	pos   diag.Pos
}

func (s *scanner) fail(format string, args ...any) {
	panic(diag.Errorf(s.pos, diag.Compile, format, args...).Help("make the file again, with nvcc -ptx -lineinfo"))
}

// unexpected fails because the token is not what was wanted.
func (s *scanner) unexpected(want string) {
	if s.token == "" {
		s.fail("the PTX ends where %s should follow: it has been cut short", want)
	}
	s.fail("the PTX has %.40q where %s should be", s.token, want)
}

func isWord(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c == '%' || c == '.'
}

// skip moves on by n bytes.
func (s *scanner) skip(n int) {
	if last := strings.LastIndexByte(s.text[s.offset:][:n], '\n'); last >= 0 {
		s.line += strings.Count(s.text[s.offset:][:n], "\n")
		s.lineStart = s.offset + last + 1
	}
	s.offset += n
}

// next moves to the next token, and returns the one before.
func (s *scanner) next() string {
	old := s.token
	for {
		rest := s.text[s.offset:]
		s.skip(len(rest) - len(strings.TrimLeft(rest, " \t\r\n\f")))
		s.pos = diag.Pos{File: s.name, Line: s.line + 1, Column: s.offset - s.lineStart + 1}
		rest = s.text[s.offset:]
		var after string
		switch {
		case strings.HasPrefix(rest, "//"):
			_, after, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			_, after, _ = strings.Cut(rest[2:], "*/")
		default:
			s.token = rest[:s.length(rest)]
			s.offset += len(s.token)
			return old
		}
		s.skip(len(rest) - len(after))
	}
}

// length returns the length of the token with which a text begins.
func (s *scanner) length(text string) int {
	if text == "" {
		return 0
	}
	n := 1
	switch {
	case text[0] == '"':
		for ; n < len(text) && text[n] != '"' && text[n] != '\n'; n++ {
			if text[n] == '\\' {
				n++
			}
		}
		if n >= len(text) || text[n] != '"' {
			s.fail("the PTX has a string without an end")
		}
		n++
	case isWord(text[0]):
		// Directives may follow each other without a space, as in ".reg.b32".
		for n < len(text) && (isWord(text[n]) && (text[0] != '.' || text[n] != '.') || strings.HasPrefix(text[n:], "::")) {
			if text[n] == ':' {
				n++
			}
			n++
		}
	}
	return n
}

// got takes the token if it is the given one.
func (s *scanner) got(token string) bool {
	if s.token != token {
		return false
	}
	s.next()
	return true
}

func (s *scanner) want(token string) {
	if !s.got(token) {
		s.unexpected(token)
	}
}

func (s *scanner) atNumber() bool { return s.token != "" && '0' <= s.token[0] && s.token[0] <= '9' }

func (s *scanner) atName() bool {
	return s.token != "" && isWord(s.token[0]) && s.token[0] != '.' && !s.atNumber()
}

func (s *scanner) word() string {
	if !s.atName() {
		s.unexpected("a name")
	}
	return s.next()
}

// maxCount bounds the lengths of arrays, and the other counts in directives.
const maxCount = 1 << 36

func (s *scanner) count() int64 {
	n, err := strconv.ParseInt(s.token, 0, 64)
	if err != nil || n > maxCount {
		s.unexpected("a count")
	}
	s.next()
	return n
}
