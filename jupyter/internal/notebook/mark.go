package notebook

// This file reads and writes the line that starts a cell of the percent format:
//
//	// %% A title [markdown] key=JSON ...

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	markKey    = regexp.MustCompile(`^[a-zA-Z_.][\w.@/-]*$`)
	markOption = regexp.MustCompile(`(?:^|\s)([a-zA-Z_.][\w.@/-]*)\s*=`)
	markType   = regexp.MustCompile(`\[(markdown|md|raw)\]`)
	plainTitle = regexp.MustCompile(`^[^\s={\[%]([^\n\r={\[]*[^\s={\[])?$`)
)

// parseMark returns the type and the metadata of the cell that a line starts.
func parseMark(line string) (kind string, meta object, err error) {
	m := cellMark.FindStringSubmatch(line)
	title, meta := m[2], object{}
	option, brace := markOption.FindStringIndex(title), strings.Index(title, `{"`)
	switch {
	case brace >= 0 && (option == nil || brace < option[0]):
		if err := json.Unmarshal([]byte(title[brace:]), &meta); err != nil {
			return "", nil, fmt.Errorf("the metadata of the cell is not valid JSON: %w", err)
		}
		title = title[:brace]
	case option != nil:
		// A title may have an equals sign too. Tags change what runs, and so are never taken for one.
		err := parseOptions(title[option[0]:], meta)
		switch {
		case err == nil:
			title = title[:option[0]]
		case strings.Contains(title, "tags="):
			return "", nil, err
		default:
			clear(meta)
		}
	}
	kind = Code
	if t := markType.FindStringSubmatch(title); t != nil {
		kind = strings.Replace(t[1], "md", Markdown, 1)
		title = strings.Replace(title, t[0], "", 1)
	}
	title = strings.TrimSpace(title)
	if title != "" {
		meta["title"] = raw(title)
	}
	if m[1] != "" {
		meta["cell_depth"] = raw(len(m[1]))
	}
	if tags, ok := meta["tags"]; ok && json.Unmarshal(tags, new([]string)) != nil {
		return "", nil, fmt.Errorf(`the tags are %s, and must be a list, as in tags=["parameters"]`, tags)
	}
	return kind, meta, nil
}

// parseOptions adds pairs such as tags=["a", "b"] to meta. A key by itself stands for null.
func parseOptions(text string, meta object) error {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		m := markOption.FindStringSubmatchIndex(text)
		if m == nil || m[0] > 0 {
			key, rest, _ := strings.Cut(text, " ")
			if !markKey.MatchString(key) {
				return fmt.Errorf("%q is not of the form key=JSON", key)
			}
			meta[key], text = json.RawMessage("null"), rest
			continue
		}
		key, rest := text[m[2]:m[3]], text[m[1]:]
		if first := strings.TrimLeft(rest, "[ "); strings.HasPrefix(first, "'") && !strings.Contains(rest, `"`) {
			rest = strings.ReplaceAll(rest, "'", `"`) // as Python writes it, which jupytext takes
		}
		var value json.RawMessage
		d := json.NewDecoder(strings.NewReader(rest))
		if d.Decode(&value) != nil {
			return fmt.Errorf(`the value of %s is not JSON, as in tags=["parameters"]`, key)
		}
		meta[key], text = value, rest[d.InputOffset():]
	}
	return nil
}

// mark returns the line that starts c.
func (c *Cell) mark() string {
	meta := child(c.fields, "metadata")
	volatile := []string{"autoscroll", "collapsed", "scrolled", "trusted", "execution", "ExecuteTime", "papermill"}
	for _, key := range volatile {
		delete(meta, key)
	}
	if len(child(c.fields, "attachments")) > 0 {
		meta["attachments"] = c.fields["attachments"]
	}
	line := "// %%"
	if depth := field[int](meta, "cell_depth"); 0 < depth && depth < 10 {
		line += strings.Repeat("%", depth)
		delete(meta, "cell_depth")
	}
	if title := field[string](meta, "title"); plainTitle.MatchString(title) {
		line += " " + title
		delete(meta, "title")
	}
	if c.Type != Code {
		line += " [" + c.Type + "]"
	}
	options := ""
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		if !markKey.MatchString(key) { // only one JSON object can hold it
			return line + " " + string(raw(meta))
		}
		options += " " + key + "=" + string(raw(meta[key]))
	}
	return line + options
}
