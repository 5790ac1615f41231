package figure

// This file writes a chart as HTML. A card holds the still picture, and in an attribute the option for ECharts.
// Where scripts may run, loader.js finds the cards and swaps each picture for the live chart.

import (
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"strconv"
	"strings"

	"github.com/go-echarts/go-echarts/v2/opts"
)

//go:embed loader.js
var loader string

// Cards returns the HTML of the charts. It has no ids, so a page may hold it any number of times.
func Cards(charts ...Chart) string {
	var b strings.Builder
	for _, c := range charts {
		l, option := c.layout(), ""
		if l.plot != nil {
			option = l.option()
		}
		b.WriteString(card(option, l.svg(), l.height, c.Text()))
	}
	return b.String()
}

// card returns a still picture that carries the option, if any, from which ECharts draws it live.
func card(option string, svg []byte, height float64, text string) string {
	if option != "" {
		// JSON has escaped all that is special here but the quote.
		option = ` data-option='` + strings.ReplaceAll(option, "'", `\u0027`) + `'`
	}
	alt := html.EscapeString(strings.Join(strings.Fields(strings.ReplaceAll(text, "\n ", " | ")), " "))
	return fmt.Sprintf(`<div class="lanebook-chart" style="max-width:%dpx;margin:8px 0;overflow:hidden;background-color:%s;border:1px solid %s;border-radius:6px"%s>`+
		`<img width="%[1]d" height="%[5]g" style="display:block;margin:0;max-width:100%%;height:auto" alt="%[6]s" src="data:image/svg+xml;base64,%[7]s"></div>`,
		width, background.CSS(), gridColor.CSS(), option, height, alt, base64.StdEncoding.EncodeToString(svg))
}

// Script returns the element that makes all the cards before it live.
func Script() string {
	var b strings.Builder
	for line := range strings.Lines(loader) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "/*") {
			b.WriteString(line)
		}
	}
	return "<script>" + b.String() + "</script>"
}

// option returns the JSON from which ECharts draws l.
func (l layout) option() string {
	chart := l.plot.live()
	chart.Animation = opts.Bool(false)
	chart.Initialization.BackgroundColor = background.CSS()
	option := chart.JSON()
	delete(option, "color")
	delete(option, "toolbox")
	option["textStyle"] = opts.TextStyle{FontFamily: sansFamily, FontSize: smallStyle.size}

	// go-echarts has no field for the style of an axis's name.
	type xAxis struct {
		opts.XAxis
		NameTextStyle *opts.TextStyle `json:"nameTextStyle"`
	}
	if _, ok := l.plot.(*scene); !ok {
		option["xAxis"] = xAxis{chart.XAxisList[0], smallStyle.textStyle()}
	}

	const padding = 5 // that ECharts puts round a title
	var titles []opts.Title
	for _, h := range l.heading {
		t := opts.Title{Title: h.text, TitleStyle: h.style.textStyle(), Top: px(h.y - float64(h.style.size)/2 - padding)}
		if h.right {
			t.Right = px(width - h.x - padding)
		} else {
			t.Left = px(h.x - padding)
		}
		titles = append(titles, t)
	}
	option["title"] = titles

	text, err := json.Marshal(option)
	if err != nil {
		panic(err) // an arrangement holds only finite numbers
	}
	return string(text)
}

// itemName is the formatter that labels an item with its name.
// The loader replaces it with a function, so that a name is never read as a template.
const itemName = "{b}"

func px(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func (f frame) grid() opts.Grid {
	return opts.Grid{Left: px(f.left), Top: px(f.top), Width: px(f.width), Height: px(f.height)}
}

// textStyle and axisLabel give a line height, which ECharts would otherwise take from the machine's Chinese font.
func (s style) textStyle() *opts.TextStyle {
	return &opts.TextStyle{
		Color: s.color.CSS(), FontSize: s.size, LineHeight: s.size, FontWeight: s.weight(), FontFamily: s.family(),
	}
}

func (s style) label() *opts.Label {
	return &opts.Label{Color: s.color.CSS(), FontSize: float32(s.size), FontWeight: s.weight(), FontFamily: s.family()}
}

func (s style) axisLabel() *opts.AxisLabel {
	return &opts.AxisLabel{
		Show: opts.Bool(true), Color: s.color.CSS(),
		FontSize: s.size, LineHeight: strconv.Itoa(s.size), FontWeight: s.weight(), FontFamily: s.family(),
	}
}
