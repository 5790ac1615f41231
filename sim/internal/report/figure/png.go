package figure

// This file draws charts as a PNG: it rasterizes their still form, and then reduces the picture to a palette.

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"slices"

	xfont "golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

// PNG returns the charts as one picture, each under the last, or nil if there are none.
func PNG(charts ...Chart) []byte {
	if len(charts) == 0 {
		return nil
	}
	var layouts []layout
	height := 0.0
	for _, c := range charts {
		l := c.layout()
		layouts, height = append(layouts, l), height+l.height
	}
	size := vgimg.UseWH(width, vg.Length(height))
	img := vgimg.NewWith(size, vgimg.UseDPI(72), vgimg.UseBackgroundColor(background.rgba()))
	r := &raster{Canvas: img, used: color.Palette{background.rgba()}}
	c := canvas{r, height}
	for i, l := range layouts {
		if i > 0 {
			c.fill(frame{0, 0, width, 1}, gridColor)
		}
		l.still(c)
		c.top -= l.height
	}
	var b bytes.Buffer
	if err := png.Encode(&b, indexed(img.Image().(*image.RGBA), r.used)); err != nil {
		panic(err) // it is a valid image, written to memory
	}
	return b.Bytes()
}

// A raster is a canvas at 72 dots per inch that draws level text directly.
// vgimg would resample each letter, which takes half of a view's time and blurs it.
type raster struct {
	*vgimg.Canvas
	color image.Uniform
	used  color.Palette
}

func (r *raster) SetColor(c color.Color) {
	r.color.C = c
	if !slices.Contains(r.used, c) {
		r.used = append(r.used, c)
	}
	r.Canvas.SetColor(c)
}

// Stroke draws a long line in pieces, since the rasterizer's time grows with the square of the crossings in a row.
func (r *raster) Stroke(p vg.Path) {
	const piece = 32
	for len(p) > piece {
		r.Canvas.Stroke(p[:piece])
		p = slices.Concat(vg.Path{{Type: vg.MoveComp, Pos: p[piece-1].Pos}}, p[piece:])
	}
	r.Canvas.Stroke(p)
}

func (r *raster) FillString(f font.Face, at vg.Point, text string) {
	face := f.FontFace(r.DPI())
	defer face.Close()
	_, height := r.Size()
	d := xfont.Drawer{Dst: r.Image(), Src: &r.color, Face: unkerned{face}, Dot: fixed.P(int(at.X), int(height-at.Y))}
	d.DrawString(text)
}

// unkerned drops a face's kerning, which package opentype does not scale to small sizes.
type unkerned struct{ xfont.Face }

func (unkerned) Kern(_, _ rune) fixed.Int26_6 { return 0 }

// indexed returns img with a palette, in which colours that are near each other become one. With
// fewer shades at the edges of letters its PNG is far smaller. A picture with too many colours comes back as it is.
// The colours in exact, of which the first is the background, are kept as they are.
func indexed(img *image.RGBA, exact color.Palette) image.Image {
	if len(exact) > 256 {
		return img
	}
	out := image.NewPaletted(img.Rect, exact)
	near := func(a, b uint8) bool { return max(a, b)-min(a, b) <= 40 }
	known := map[color.RGBA]uint8{}
	for i := range out.Pix {
		c := color.RGBA{img.Pix[4*i], img.Pix[4*i+1], img.Pix[4*i+2], 0xff}
		if c == background.rgba() {
			continue
		}
		index, ok := known[c]
		if !ok {
			index = uint8(out.Palette.Index(c))
			if p := out.Palette[index].(color.RGBA); !near(p.R, c.R) || !near(p.G, c.G) || !near(p.B, c.B) {
				if len(out.Palette) == 256 {
					return img
				}
				index, out.Palette = uint8(len(out.Palette)), append(out.Palette, c)
			}
			known[c] = index
		}
		out.Pix[i] = index
	}
	return out
}
