package sim_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"image/png"
	"math"
	"strings"
	"testing"

	"lanebook/interp"
	"lanebook/sim/chart"
)

func TestChartData(t *testing.T) {
	c := chart.Line("a \"title\"", chart.XY("=1+1,</b>", []int{1 << 30, 2}, []float64{0.1, math.NaN()})).XLabel("@bytes")
	if got, want := string(c.CSV()), "series,'@bytes,y\n\"'=1+1,</b>\",1073741824,0.1\n\"'=1+1,</b>\",2,NaN\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	const name = `"=1+1,\u003c/b\u003e"`
	const want = `{"version":1,"title":"a \"title\"","subtitle":"","source":"","columns":["series","@bytes","y"],"rows":[[` + name + `,1073741824,0.1],[` + name + ",2,null]]}\n"
	if got := string(c.JSON()); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestEveryChartOfAViewSaves(t *testing.T) {
	nb := interp.New()
	shown(t, nb, wasteful+`import ("github.com/go-echarts/go-echarts/v2/charts"; "github.com/go-echarts/go-echarts/v2/opts")
f := sim.NewQueue(sim.Arria10())
var sum sim.Event
trace := sim.Record(func() {
	d := sim.ToDevice(f, make([]float64, 64))
	sum = *f.SingleTask(func() { s := 1.0; for i := range d { s *= d[i] }; d[0] = s })
})
bars := charts.NewBar().SetXAxis([]string{"x"}).AddSeries("s", []opts.BarData{{Value: 3}})
func files(all []chart.Chart) {
	for _, c := range all {
		b, _ := json.Marshal([][]byte{c.SVG(), c.PNG(), c.CSV(), c.JSON()})
		sim.Show(string(b))
	}
}`)
	for value, charts := range map[string]string{
		"p": "sim.ProfileCharts(p)", "small": "sim.ProfileCharts(small)", "sum.Profile()": "sim.ProfileCharts(sum.Profile())",
		"sum.Report()": "sim.ReportCharts(sum.Report())", "trace": "trace.Charts()", "bars": "[]chart.Chart{chart.FromECharts(bars)}",
	} {
		view, saved := shown(t, nb, value)[0].HTML, shown(t, nb, "files("+charts+")")
		if n := strings.Count(view, "<img"); n == 0 || n != len(saved) || n != strings.Count(shown(t, nb, charts)[0].HTML, "<img") {
			t.Errorf("%s shows %d charts, and %s gives %d", value, n, charts, len(saved))
		}
		for i, b := range saved {
			var files [4][]byte
			var data struct{ Rows []json.RawMessage }
			err := json.Unmarshal([]byte(b.Text), &files)
			_, badPNG := png.Decode(bytes.NewReader(files[1]))
			rows, badCSV := csv.NewReader(bytes.NewReader(files[2])).ReadAll()
			faults := fmt.Sprint(err, xml.Unmarshal(files[0], new(struct{})), badPNG, badCSV, json.Unmarshal(files[3], &data))
			if faults != "<nil> <nil> <nil> <nil> <nil>" || len(data.Rows) == 0 || len(rows) != len(data.Rows)+1 {
				t.Errorf("chart %d of %s: %s, with %d lines of CSV for %s", i, value, faults, len(rows), files[3])
			}
		}
	}
}
