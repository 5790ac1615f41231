package figure

import "github.com/go-echarts/go-echarts/v2/opts"

// A legend lies at the left, level with the name of the horizontal axis. Its gaps are those of ECharts.
const (
	swatch    = 10
	swatchGap = 5
	legendGap = 10
)

func stillLegend(c canvas, f frame, series []Series) {
	if len(series) < 2 {
		return
	}
	x, top := float64(margin), f.bottom()+nameGap
	for _, s := range series {
		name := Clean(s.Name)
		c.fill(frame{x, top, swatch, swatch}, s.Color)
		c.write(label{text: name, style: smallStyle, x: x + swatch + swatchGap, y: top + swatch/2})
		x += swatch + swatchGap + smallStyle.width(name) + legendGap
	}
}

func liveLegend(f frame, series []Series) opts.Legend {
	if len(series) < 2 {
		return opts.Legend{Show: opts.Bool(false)}
	}
	return opts.Legend{
		Show: opts.Bool(true), Left: px(margin), Top: px(f.bottom() + nameGap), Padding: 0,
		Icon: "rect", ItemWidth: swatch, ItemHeight: swatch, TextStyle: smallStyle.textStyle(),
	}
}
