package figure

// This file draws the still form of a chart on a canvas of gonum/plot, and writes it as SVG.

import (
	"fmt"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A frame is a rectangle of a layout.
type frame struct{ left, top, width, height float64 }

func (f frame) bottom() float64 { return f.top + f.height }

// A canvas draws a layout with gonum/plot, whose y runs upward. One of its points is one of our pixels.
type canvas struct {
	vg.Canvas
	top float64 // where the layout's y is 0
}

func (c canvas) at(x, y float64) vg.Point { return vg.Point{X: vg.Length(x), Y: vg.Length(c.top - y)} }

// outline adds the edges of f to a path.
func (c canvas) outline(path *vg.Path, f frame) {
	r := vg.Rectangle{Min: c.at(f.left, f.bottom()), Max: c.at(f.left+f.width, f.top)}
	*path = append(*path, r.Path()...)
}

func (c canvas) fillPath(path vg.Path, with Color) {
	if len(path) > 0 {
		c.SetColor(with.rgba())
		c.Fill(path)
	}
}

func (c canvas) fill(f frame, with Color) {
	var path vg.Path
	c.outline(&path, f)
	c.fillPath(path, with)
}

func (c canvas) write(l label) {
	if l.text == "" {
		return
	}
	if l.right {
		l.x -= l.style.width(l.text)
	}
	// On whole pixels the PNG's letters are sharp, and compress well.
	baseline := int(l.y + float64(l.style.size*35)/100 + 0.5)
	c.SetColor(l.style.color.rgba())
	c.FillString(l.style.face(), c.at(float64(int(l.x+0.5)), float64(baseline)), l.text)
}

func (l layout) still(c canvas) {
	for _, h := range l.heading {
		c.write(h)
	}
	if l.plot != nil {
		l.plot.still(c)
	}
}

// SVG returns c as an SVG file.
func (c Chart) SVG() []byte { return c.layout().svg() }

func (l layout) svg() []byte {
	svg := vgsvg.New(width, vg.Length(l.height))
	c := canvas{svg, l.height}
	c.fill(frame{0, 0, width, l.height}, background)
	l.still(c)
	var b strings.Builder
	_, _ = svg.WriteTo(&b) // a Builder cannot fail

	// vgsvg measures in points, and repeats for each label a font that few machines have.
	// No pattern here can occur in a label, where quotes and angle brackets are escaped.
	_, body, _ := strings.Cut(b.String(), `xlink">`)
	const flip = " transform=\"scale(1, -1)\"\n\tstyle=\"font-family:Liberation "
	const normal = ";font-variant:normal;font-weight:normal;font-style:normal;"
	body = strings.NewReplacer(
		flip+"Sans"+normal, ` style="`,
		flip+"Mono"+normal, ` class="code" style="`,
		flip+"Sans;font-variant:normal;font-weight:bold;font-style:normal;", ` style="font-weight:bold;`,
	).Replace(body)
	small := fmt.Sprintf("font-size:%dpx;fill:#%06X", smallStyle.size, uint32(smallStyle.color)) // the style of most labels
	body = strings.NewReplacer(` style="`+small+`"`, "", "\n", "").Replace(body)
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%g" viewBox="0 0 %[1]d %[2]g">`+
		`<style>text{transform:scaleY(-1);white-space:pre;%s;font-family:%s}.code{font-family:%s}</style>%s`,
		width, l.height, small, sansFamily, monoFamily, body)
}
