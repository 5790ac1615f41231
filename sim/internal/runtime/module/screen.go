package module

// This file keeps a student's source from making nvcc read the grader's files.
//
// Only a directive can name a file, and each begins with a # or one of its other spellings. Macros can move a # to
// the start of a line, so that sign is refused wherever it is not plainly harmless.

import (
	"regexp"
	"strings"

	"lanebook/internal/diag"
)

var (
	// harmless matches a line up to a # that is in a comment, and the start of a directive that reads no file of the grader's.
	harmless = regexp.MustCompile(`^(?:[^"'#*]|\*[^/"'#])*?//[^"*]*$|^[ \t]*#[ \t]*(?:` +
		`(?:define|undef|if|ifdef|ifndef|elif|else|endif|error)\b|pragma[ \t]+(?:unroll|once|nounroll)\b|include[ \t]*<(?:` +
		`(?:cuda\w*|mma|cooperative_groups(?:/\w+)?|assert|float|limits|math|std(?:io|lib|int|def)|string)\.h|` +
		`(?:cuda/(?:std/)?)?[a-z_]+)>[ \t]*(?://.*)?$)`)
	suspect = regexp.MustCompile(`#|%:|\?\?|__has_(?:include|embed)|_Pragma`)
	spliced = regexp.MustCompile(`\\[ \t]*\n`)
)

// screen refuses a source, or flags, that the restricted mode does not allow.
func screen(name, text string, flags []string) {
	if len(flags) > 0 {
		panic(diag.Errorf(diag.Pos{}, diag.Restricted, "the restricted mode gives nvcc no flags, such as %q", flags[0]).
			Help("leave them out; in place of -D, write #define"))
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	number, line := 0, ""
	for part := range strings.Lines(text + "\n\n") {
		number++
		if line += spliced.ReplaceAllString(part, ""); !strings.HasSuffix(line, "\n") {
			continue
		}
		line = strings.TrimSuffix(line, "\n")
		rest := line[len(harmless.FindString(line)):]
		if found := suspect.FindString(rest); found != "" {
			panic(diag.Errorf(diag.Pos{File: name, Line: number, Column: 1}, diag.Restricted,
				"the restricted mode does not allow this use of %s, which could make nvcc read other files", found).
				Help("use it only to begin a #define, an #if, a #pragma unroll, or an #include <…> of CUDA's or C++'s own headers"))
		}
		line = ""
	}
}
