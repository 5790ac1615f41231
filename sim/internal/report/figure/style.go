package figure

// This file has the colours and the styles of text, and measures, clips and wraps text.

import (
	"fmt"
	"image/color"
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// Width is that of every chart, in CSS pixels.
const Width = width

const (
	width  = 720
	margin = 16
)

// A Color is 0xRRGGBB.
type Color uint32

// The colours of data, which stay distinct with the common kinds of colour blindness.
const (
	Blue   Color = 0x2f6fb7
	Orange Color = 0xd9620f // also marks what needs attention
	Grey   Color = 0xb4bcc6 // for a reference, such as the ideal
	Green  Color = 0x1b9e77
	Purple Color = 0x8e5aa8
	Gold   Color = 0xe0b020
	Sky    Color = 0x7fbde8
	Slate  Color = 0x4a5561
	Pale   Color = 0xe9ecf0 // for what is idle or unused
)

// Nth returns the colour of series i, where none has a meaning of its own.
func Nth(i int) Color {
	colors := [...]Color{Blue, Orange, Green, Purple, Gold, Sky, Slate, Grey}
	return colors[i%len(colors)]
}

// contrast returns the colour in which to write on c.
func (c Color) contrast() Color {
	if v := c.rgba(); 299*int(v.R)+587*int(v.G)+114*int(v.B) > 145_000 {
		return textColor
	}
	return background
}

// A chart brings its own background, so that it reads the same on any theme.
const (
	background Color = 0xffffff
	textColor  Color = 0x1f2328
	faintColor Color = 0x59636e
	gridColor  Color = 0xe1e5ea
)

// CSS returns c as #rrggbb.
func (c Color) CSS() string { return fmt.Sprintf("#%06x", uint32(c)) }

func (c Color) rgba() color.RGBA { return color.RGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 0xff} }

// We measure text in the Liberation fonts. The others in each list have the same widths.
const (
	sansFamily = "Liberation Sans,Arial,Helvetica,sans-serif"
	monoFamily = "Liberation Mono,Menlo,Courier New,monospace"
)

// A style is a way to write text.
type style struct {
	size       int
	color      Color
	bold, mono bool
}

var (
	titleStyle    = style{size: 15, color: textColor, bold: true}
	subtitleStyle = style{size: 12, color: faintColor}
	plainStyle    = style{size: 12, color: textColor}
	codeStyle     = style{size: 12, color: textColor, mono: true}
	smallStyle    = style{size: 11, color: faintColor}
	markedStyle   = style{size: 11, color: 0xb34a00, bold: true}
)

func (s style) face() font.Face {
	f := font.Font{Typeface: "Liberation", Variant: "Sans", Size: vg.Length(s.size)}
	if s.mono {
		f.Variant = "Mono"
	}
	if s.bold {
		f.Weight = xfont.WeightBold
	}
	return plot.DefaultTextHandler.Cache().Lookup(f, f.Size)
}

func (s style) family() string {
	if s.mono {
		return monoFamily
	}
	return sansFamily
}

func (s style) weight() string {
	if s.bold {
		return "bold"
	}
	return "normal"
}

// flags tells the loader whether s is bold (1) and monospaced (2).
func (s style) flags() (n int) {
	if s.bold {
		n = 1
	}
	if s.mono {
		n += 2
	}
	return n
}

func (s style) width(text string) float64 {
	face := s.face()
	return float64(face.Width(text))
}

func (s style) clippedWidth(text string, room float64) float64 { return s.width(s.clip(text, room)) }

// clip returns text as one clean line that fits in room, with an ellipsis if it had to be cut.
func (s style) clip(text string, room float64) string {
	runes := []rune(Clean(text))
	if len(runes) <= width && s.width(string(runes)) <= room {
		return string(runes)
	}
	room -= s.width("…")
	for i, r := range runes {
		room -= s.width(string(r))
		if room < 0 || i == width {
			return string(runes[:i]) + "…"
		}
	}
	return string(runes)
}

// wrap breaks text between words into lines that fit in room.
func (s style) wrap(text string, room float64) []string {
	var lines []string
	left := 0.0
	for _, word := range strings.Fields(Clean(text)) {
		if w := s.width(" " + word); w <= left {
			lines[len(lines)-1] += " " + word
			left -= w
		} else {
			lines = append(lines, s.clip(word, room))
			left = room - w
		}
	}
	return lines
}

// Clean returns text as one line, without the characters that XML forbids or a terminal obeys.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), r == 0xfffe, r == 0xffff:
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
