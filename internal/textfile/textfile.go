// Package textfile reads text as editors and shells really save it.
package textfile

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Decode returns a file as UTF-8 without a byte-order mark. It may be UTF-16 with one.
// Other encodings cannot be told apart, and are an error. If all lines end in CR alone, they get LF.
func Decode(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		decoded, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(data)
		if err != nil {
			return nil, err
		}
		data = decoded
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 || r == 0 {
			return nil, fmt.Errorf("line %d has the byte 0x%02x, which is not UTF-8 text: save the file as UTF-8",
				Line(data, i), data[i])
		}
		i += size
	}
	return data, nil
}

// Line returns the number of the line at an offset, from 1.
func Line(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

// LineAt returns the line of a text that has a number, from 1, or "".
func LineAt(text string, number int) string {
	for line := range strings.Lines(text) {
		number--
		if number == 0 {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}
