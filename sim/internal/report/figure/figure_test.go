package figure

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const awkward = `</script><b>"'&{c}`

func sample(name string, values ...float64) Chart {
	p := Bars{Axis: Axis{Name: name}, Series: []Series{{name, Blue}, {"ideal", Grey}}, Code: true}
	for i, v := range values {
		p.Add(name, name, Bar{Value: v, Marked: i == 1}, Bar{Value: v / 2, Label: name})
	}
	return Chart{Title: name, Subtitle: name, Source: name, Plot: p}
}

func pageOf(c Chart) string { return Cards(c) + Script() }

// svgText returns the labels of an SVG file, which must be well formed.
func svgText(t *testing.T, svg []byte) []string {
	t.Helper()
	var doc struct {
		Text []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(svg, &doc); err != nil {
		t.Fatalf("%v in %s", err, svg)
	}
	return doc.Text
}

func TestTextStaysText(t *testing.T) {
	c := sample(awkward, 1, 2)
	page := pageOf(c)
	if strings.Count(page, "</script>") != 1 || strings.Contains(page, "<b>") || strings.Contains(page, " id=") {
		t.Errorf("markup or an id in %s", page)
	}
	_, rest, _ := strings.Cut(page, "data-option='")
	text, _, _ := strings.Cut(rest, "'")
	var option struct{ Series []struct{ Name string } }
	if err := json.Unmarshal([]byte(text), &option); err != nil || option.Series[0].Name != awkward {
		t.Errorf("the live chart has %+v, %v", option, err)
	}
	if labels := svgText(t, c.SVG()); !slices.Contains(labels, awkward) {
		t.Errorf("the still chart has %q", labels)
	}
}

func TestOddInput(t *testing.T) {
	for _, c := range []Chart{
		{},
		{Plot: Bars{}},
		{Plot: Bars{Series: []Series{{}}, Rows: []Row{{}}}},
		sample("\x00\x1b[31m\xff\uffff\n\t日本", 0, 0),
		sample(strings.Repeat("long", 2000), 1e-30, 1e299),
		sample("x", math.NaN(), math.Inf(1), -1),
	} {
		svg := c.SVG()
		svgText(t, svg)
		if bytes.Contains(svg, []byte("NaN,")) || strings.Contains(pageOf(c)+c.Text(), "\x1b") {
			t.Errorf("bad output for %.80q", c.Title)
		}
		if _, err := png.Decode(bytes.NewReader(PNG(c))); err != nil {
			t.Error(err)
		}
	}
}

// The still chart's fonts rest on rewriting what vgsvg writes.
func TestSVGFontsHaveFallbacks(t *testing.T) {
	svg := string(sample("x", 1, 2).SVG())
	if strings.Count(svg, "font-family") != 2 || strings.Contains(svg, `transform="scale(1, -1)"`) {
		t.Errorf("a label was not rewritten:\n%s", svg)
	}
}

func TestBarsHaveTheirLengthAndColour(t *testing.T) {
	c := sample("x", 400, 100)
	img, err := png.Decode(bytes.NewReader(PNG(c)))
	if err != nil {
		t.Fatal(err)
	}
	longest := func(want Color) (most int) {
		for y := range img.Bounds().Dy() {
			run := 0
			for x := range width {
				if run++; img.At(x, y) != want.rgba() {
					run = 0
				}
				most = max(most, run)
			}
		}
		return most
	}
	full := c.layout().plot.(*arrangedBars).frame.width
	for colour, share := range map[Color]float64{Blue: 1, Grey: 0.5, Orange: 0.25} {
		if got := longest(colour); math.Abs(float64(got)-share*full) > 1 {
			t.Errorf("the %s bar is %d long, want %v", colour.CSS(), got, share*full)
		}
	}
}

func TestEverythingFits(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		v := math.Ceil(math.Pow(10, 12*rng.Float64()))
		l := sample(strings.Repeat("word ", rng.IntN(30)), 2*v, 2*math.Ceil(v*rng.Float64())).layout()
		a := l.plot.(*arrangedBars)
		if a.max() < 2*v || a.steps > 4 || a.step != math.Trunc(a.step) || a.frame.width < 150 {
			t.Fatalf("%+v in %+v for %v", []float64{a.step, a.max()}, a.frame, 2*v)
		}
		for _, r := range a.rows {
			for _, b := range r.Bars {
				_, style := b.look(Series{})
				if end := a.frame.left + b.Value/a.max()*a.frame.width + labelGap + style.width(b.Label); end > width-margin+0.01 {
					t.Fatalf("%q ends at %v", b.Label, end)
				}
			}
		}
		for _, h := range l.heading {
			if !h.right && h.x+h.style.width(h.text) > width-margin+2 {
				t.Fatalf("%q is too long", h.text)
			}
		}
	}
}

func TestNumber(t *testing.T) {
	for v, want := range map[float64]string{0: "0", 100: "100", 1000: "1,000", -1234567.25: "-1,234,567.25", 0.1 + 0.2: "0.3"} {
		if got := Number(v); got != want {
			t.Errorf("Number(%v) = %q, want %q", v, got, want)
		}
	}
}
