package compare

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"strings"
	"testing"

	"lanebook/jupyter/internal/notebook"
)

type outputs = []notebook.Saved

func stdout(text string) notebook.Saved {
	return notebook.Saved{Type: notebook.Stream, Name: "stdout", Text: text}
}

func shown(text, mediaType, form string) notebook.Saved {
	return notebook.Saved{Type: notebook.Display, Text: text, Forms: map[string]string{mediaType: form}}
}

func gray(t *testing.T, level png.CompressionLevel, pixels ...uint8) outputs {
	var b bytes.Buffer
	img := &image.Gray{Pix: pixels, Stride: len(pixels), Rect: image.Rect(0, 0, len(pixels), 1)}
	if err := (&png.Encoder{CompressionLevel: level}).Encode(&b, img); err != nil {
		t.Fatal(err)
	}
	return outputs{shown("an image", "image/png", base64.StdEncoding.EncodeToString(b.Bytes())+"\n")}
}

func TestOutputs(t *testing.T) {
	markup := func(text string) outputs { return outputs{shown("plain", "text/html", text)} }
	for _, test := range []struct {
		saved, now outputs
		want       string
	}{
		{outputs{stdout("a"), {Type: notebook.Display, Text: "3ms", Volatile: true}, stdout("b\n"), {Type: notebook.Display}}, outputs{stdout("ab\n")}, ""},
		{outputs{stdout("100%\nac\n")}, outputs{stdout("5%\r100%\r\nab\bc\n")}, ""},
		{gray(t, png.NoCompression, 1, 2), gray(t, png.BestCompression, 1, 2), ""},

		{outputs{stdout("1\n2\n3\n4\n")}, outputs{stdout("1\n2\n3\n5\n")}, "  2\n  3\n- 4\n+ 5\n"},
		{outputs{stdout("1\n")}, outputs{stdout("1")}, "- 1\n+ 1\n\\  No newline at end of file\n"},
		{nil, outputs{stdout("1")}, "It was saved with no output, and now has 1 output (stdout):\n+ 1\n"},
		{outputs{stdout("1")}, outputs{{Type: notebook.Stream, Name: "stderr", Text: "1"}}, "It was saved with 1 output (stdout), and now has 1 output (stderr):\n"},
		{nil, outputs{stdout(strings.Repeat("x\n", 50))}, "It was saved with no output, and now has 1 output (stdout):\n" + strings.Repeat("+ x\n", 39) + "  ... and 11 more lines\n"},
		{gray(t, 0, 1, 2, 3), gray(t, 0, 1, 0, 3), "The picture differs in 1 of its 3 pixels, within (1,0)-(2,1).\n"},
		{gray(t, 0, 1), gray(t, 0, 1, 2), "The picture was 1 by 1 pixels, and now is 2 by 1.\n"},
		{outputs{shown("an image", "image/png", "?")}, gray(t, 0, 1), "The picture differs, and one of the two is damaged.\n"},
		{markup("<td>a</td><td>1</td>"), markup("<td>a</td><td>2</td>"), "The words of its HTML differ:\n- a 1\n+ a 2\n"},
		{markup("<b>a</b>"), markup("<i>a</i>"), "Its HTML differs, but not in its words:\n- <b>a</b>\n+ <i>a</i>\n"},
		{markup("a"), outputs{{Type: notebook.Display, Text: "plain"}}, "It no longer has a form of type text/html.\n"},
		{outputs{stdout("a"), shown("", "text/markdown", "*a*")}, outputs{stdout("a"), shown("", "text/markdown", "_a_")},
			"In output 2 of 2 (display):\nIts form of type text/markdown differs:\n- *a*\n+ _a_\n"},
	} {
		if got := Outputs(test.saved, test.now); got != test.want {
			t.Errorf("from %+v to %+v: got\n%s\nwant\n%s", test.saved, test.now, got, test.want)
		}
	}
}
