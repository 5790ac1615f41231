package device_test

import (
	"os"
	"strings"
	"testing"

	"lanebook/interp"
)

// Devices that were written when there was no Calibration, in a file or in Go, give the profiles that they gave then.
func TestProfilesWithoutCalibration(t *testing.T) {
	source, err := os.ReadFile("testdata/profiles.go.txt")
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	interp.RunProgram(t.Context(), "profiles.go", source, strings.NewReader(""), &out, &out)
	const want = "released file: true\nno calibration: true\nprinted as given: true\nslower Exp: false\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}
