package device

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func load(t *testing.T, text string) (d Device, refused string) {
	path := filepath.Join(t.TempDir(), "my.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	refused = refusal(func() { d = Load(path) })
	return d, refused
}

func TestLoad(t *testing.T) {
	d, refused := load(t, "\ufeff"+`{"Version": 1.0, "Base": "H100",`+"\r\n"+
		`"Device": {"Name": "fast", "GlobalMemBandwidth": 4.8e12, "HostAccess": {"Latency": 5}, "Aspects": ["USMDevice"]}}`)
	if h := H100(); refused != "" || d.Name != "fast" || d.GlobalMemBandwidth != 48e11 || d.ComputeUnits != 132 || d.Measured ||
		d.HostAccess.Latency != 5 || d.HostAccess.Bandwidth != h.HostAccess.Bandwidth || d.Aspects != USMDevice {
		t.Errorf("got %+v\n%s", d, refused)
	}
	if d := Load("data/t4.json"); d.ComputeUnits != 40 {
		t.Errorf("got %+v", d)
	}
}

func TestLoadRefuses(t *testing.T) {
	with := func(fields string) string {
		return `{"Version": 1, "Base": "T4",` + "\n" + `"Device": {` + fields + `}}`
	}
	for text, want := range map[string]string{
		``:                                       "ends too early",
		`[1]`:                                    "must hold an object",
		`{"Base": "T4"}`:                         "no Version",
		`{"Version": 2, "Novel": 1}`:             "Version 2",
		`{"Version": "1"}`:                       "Version must be a whole number",
		`{"Version": 1, "Base": "V100"}`:         `"V100" is none of`,
		`{"Version": 1, "ComputeUnits": 3}`:      `no key "ComputeUnits"`,
		`{"Version": 1}`:                         "Name",
		with(`"ComputeUnit": 3`):                 `no field "ComputeUnit"`,
		with(`"ComputeUnits": 0`):                "ComputeUnits 0",
		with(`"ComputeUnits": 1.5`):              "ComputeUnits must be a whole number",
		with(`"ComputeUnits": 1e99`):             "ComputeUnits must be a whole number",
		with(`"ComputeUnits": "3"`):              "ComputeUnits must be a whole number",
		with(`"ComputeUnits": null`):             "line 2: ComputeUnits is null",
		with(`"L2Size": 1, "l2size": 2`):         "line 2: l2size is given twice",
		with(`"HostAccess": {"Speed": 1}`):       `HostAccess has no field "Speed"`,
		with(`"HostAccess": {"Latency": "now"}`): "HostAccess.Latency must be",
		with(`"Aspects": 7`):                     "Aspects must be a list",
		with(`"L2Size": 1,`):                     "line 2: invalid character",
		with(``) + with(``):                      "more after the end",
	} {
		if _, got := load(t, text); !strings.Contains(got, want) || !strings.Contains(got, "my.json") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	if got := refusal(func() { Load("absent.json") }); !strings.Contains(got, "absent.json") {
		t.Errorf("got %q", got)
	}
}
