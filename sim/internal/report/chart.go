package report

import (
	"lanebook/internal/rich"
	"lanebook/sim/internal/report/figure"
)

// Chart shows charts, each under the last.
func Chart(charts ...figure.Chart) rich.Bundle {
	var pg page
	pg.draw(charts...)
	return pg.bundle()
}

// EChart shows a chart that was built by hand.
func EChart(e figure.EChart) (rich.Bundle, error) {
	live, still, err := figure.Foreign(e)
	if err != nil {
		return rich.Bundle{}, err
	}
	pg := page{charts: []figure.Chart{still}}
	pg.html.WriteString(live)
	pg.text.WriteString(still.Text())
	return pg.bundle(), nil
}
