"""jupyter_kernel_test, with every sample that it takes."""

import unittest

import jupyter_kernel_test


class Kernel(jupyter_kernel_test.KernelTests):
    kernel_name = "lanebook"
    language_name = "go"
    file_extension = ".go"

    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "oh")'
    code_generate_error = 'panic("boom")'
    code_page_something = "%help sim.Queue"
    code_inspect_sample = "sim.NewQueue"
    code_clear_output = 'fmt.Println("old")\ndisplay.Clear()'
    completion_samples = [
        {"text": "strings.ToUp", "matches": {"ToUpper", "ToUpperSpecial"}},
        {"text": "sim.NewQu", "matches": {"NewQueue"}},
        {"text": "%wh", "matches": {"%who"}},
    ]
    complete_code_samples = ["x := 1", "func f() {}\nf()", "%who", "!echo {"]
    incomplete_code_samples = ["for {", "x := 1 +", "s := `a"]
    invalid_code_samples = ["x := := 1", "}"]
    code_execute_result = [
        {"code": "6 * 7", "result": "42"},
        {"code": 'strings.ToUpper("é")', "result": "É"},
        {"code": 'display.HTML("<b>a</b>")', "mime": "text/html", "result": "<b>a</b>"},
    ]
    code_display_data = [
        {"code": 'sim.Show(display.HTML("<b>a</b>"))', "mime": "text/html"},
        {"code": 'sim.Show(display.Markdown("*a*"))', "mime": "text/markdown"},
        {"code": "sim.Show(image.NewGray(image.Rect(0, 0, 2, 2)))", "mime": "image/png"},
    ]
    code_history_pattern = "6 ? 7*"
    supported_history_operations = ("tail", "range", "search")


class Welcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "lanebook"
    support_iopub_welcome = True


if __name__ == "__main__":
    unittest.main()
