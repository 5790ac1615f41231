package notebook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNotebookInAnotherLanguage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "n.ipynb")
	for _, metadata := range []string{`"kernelspec":{"language":"python"}`, `"language_info":{"name":"python"}`, `"kernelspec":{"name":"python3"}`} {
		if err := os.WriteFile(path, []byte(`{"nbformat":4,"cells":[],"metadata":{`+metadata+`}}`), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), " python") {
			t.Errorf("with %s: got %v", metadata, err)
		}
	}
}
