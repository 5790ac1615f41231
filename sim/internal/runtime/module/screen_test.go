package module

import (
	"testing"

	"lanebook/internal/diag"
)

func screened(text string, flags ...string) (fault *diag.Diagnostic) {
	defer diag.Catch(&fault)
	screen("cell", text, flags)
	return nil
}

func TestScreen(t *testing.T) {
	for _, text := range []string{
		"#include <cuda_fp16.h>\n  # include <cuda/std/array> // it has #1\n#include <cstdio>\r\n#include <cooperative_groups/reduce.h>",
		"#define T \\\n 16\n#if T > 2\n#pragma unroll 4\n#endif",
		"int *p = a * b; // step #1, which isn't hard",
	} {
		if fault := screened(text); fault != nil {
			t.Errorf("%q: %v", text, fault)
		}
	}
	for _, text := range []string{
		`#include "tests.py"`, `#include </etc/passwd>`, `#include <../../x>`, `#include <cuda/../../x>`, "#include NAME", "#include_next <x>",
		"#inc\\\nlude \"x\"", "#inc\\ \nlude \"x\"", `/**/ #include "x"`, "/*\n// */ #include \"x\"", "int a;\r#include \"x\"", `%:include "x"`, `??=include "x"`,
		`#line 1 "x"`, `# 1 "x"`, `#embed "x"`, `#pragma GCC dependency "x"`, `_Pragma("GCC dependency \"x\"")`, `#if __has_include("x")`,
		"#define H #", "#define P(a, b) a ## b", `#define H F("//", #)`, "R\"(\n// )\" #", "#include <cstdio> #", "#include <cstdio>x",
	} {
		if fault := screened(text); fault == nil || fault.Code != diag.Restricted {
			t.Errorf("%q is allowed", text)
		}
	}
	if screened("", "-I/") == nil {
		t.Error("a flag is allowed")
	}
}
