package figure

// A Sealed holds a chart out of users' reach. Package chart defines its own type from it.
type Sealed struct{ chart *Chart }

// Seal returns c for users.
func Seal(c Chart) Sealed { return Sealed{&c} }

// Open returns the chart in s. It shares its slices, so they must be copied before they are changed.
func (s Sealed) Open() Chart {
	if s.chart == nil {
		return Chart{}
	}
	return *s.chart
}
