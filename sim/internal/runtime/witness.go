package runtime

// This file tells a host that keeps a record what has happened.

import (
	"encoding/json"
	"slices"

	"lanebook/internal/binding"
	"lanebook/sim/internal/result"
)

// testify tells the host of a command that has ended.
func (rt *Runtime) testify(c *Command) {
	w, ok := rt.Host.(binding.Witness)
	if !ok || c.queue == nil {
		return
	}
	var profile, report json.Marshaler
	if c.ran {
		profile = (*briefProfile)(c.profile)
	}
	if c.profile.Report != nil {
		report = (*wholeReport)(c.profile.Report)
	}
	w.Finished(profile, report)
}

// A briefProfile is encoded without its report, and without the bulk that only charts need.
type briefProfile result.Profile

func (p *briefProfile) MarshalJSON() ([]byte, error) {
	// A field of the outer struct hides the embedded one of its name.
	type absent *struct{}
	type access struct {
		result.Access
		Example absent `json:",omitempty"`
	}
	accesses := slices.Grow([]access(nil), len(p.Accesses))
	for _, a := range p.Accesses {
		accesses = append(accesses, access{Access: a})
	}
	return json.Marshal(struct {
		*result.Profile
		Accesses                         []access
		Report, Touches, OccupancyCurves absent `json:",omitempty"`
	}{Profile: (*result.Profile)(p), Accesses: accesses})
}

type wholeReport result.Report

func (r *wholeReport) MarshalJSON() ([]byte, error) { return json.Marshal((*result.Report)(r)) }
