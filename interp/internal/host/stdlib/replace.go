package stdlib

// Replace has the user's calls of a compiled function go to fn, which may take what any replacement of a [call] may.
// name is the import path, a dot, and a name such as "Clear" or "Pane.Show".
func (l *Library) Replace(name string, fn any) { l.overrides[name] = fn }
