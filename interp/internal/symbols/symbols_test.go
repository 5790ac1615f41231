package symbols_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"lanebook/interp/internal/symbols"
)

func TestEveryPackageIsWholeAndDocumented(t *testing.T) {
	docs, err := os.ReadFile("../../../docs/reference/notebooks.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range symbols.Paths() {
		_, described := symbols.ExportData(path)
		compiled, interpreted := symbols.Lookup(path) != nil, len(symbols.Source(path)) > 0
		if path != "unsafe" && (described != compiled || compiled == interpreted) {
			t.Errorf("%s: export data %t, symbols %t, source %t", path, described, compiled, interpreted)
		}
		if !strings.HasPrefix(path, "lanebook/") && !bytes.Contains(docs, []byte(path)) {
			t.Errorf("docs/reference/notebooks.md does not list %s", path)
		}
	}
}
