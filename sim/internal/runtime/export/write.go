package export

// This file puts a folder in place. It is built beside its place and then renamed, so none is ever half written.
// An earlier export there is replaced, unless that would lose an edit. Whatever else it holds is kept.

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	manifestName    = "export.json"
	manifestVersion = 1
)

// A manifest lists the files that an export has written.
type manifest struct {
	Version int               `json:"version"`
	SHA256  map[string]string `json:"sha256"`
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// Write makes dir a folder with the given files.
func Write(dir string, files map[string][]byte) error {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	own := manifest{manifestVersion, make(map[string]string)}
	for name, data := range files {
		own.SHA256[name] = digest(data)
	}
	old, others, err := inspect(dir)
	if err != nil || maps.Equal(old.SHA256, own.SHA256) {
		return err
	}
	files = maps.Clone(files)
	files[manifestName], _ = json.MarshalIndent(own, "", "  ") // it has only text and a number

	temp := filepath.Join(filepath.Dir(dir), ".lanebook-"+rand.Text())
	defer os.RemoveAll(temp)
	for name, data := range files {
		path := filepath.Join(temp, filepath.FromSlash(name))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666)); err != nil {
			return fmt.Errorf("cannot write %s: %w", dir, cause(err))
		}
	}
	return replace(dir, temp, others)
}

// cause leaves out the path of an error, which names a temporary folder of which the user knows nothing.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// inspect returns the manifest of what dir holds, without the files that are gone, and the paths of all its other files.
func inspect(dir string) (old manifest, others []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return old, nil, nil
	}
	if err != nil {
		return old, nil, fmt.Errorf("cannot write %s: %w", dir, cause(err))
	}
	data, _ := os.ReadFile(filepath.Join(dir, manifestName))
	if json.Unmarshal(data, &old) != nil || old.Version != manifestVersion {
		return old, nil, fmt.Errorf("%s holds other files than an export of this lanebook's: name a new or an empty folder", dir)
	}
	present := make(map[string]string)
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch sum := old.SHA256[name]; {
		case err != nil || d.IsDir() || name == manifestName:
			return err
		case sum == "":
			others = append(others, name)
		default:
			path := filepath.Join(dir, name)
			if data, err := os.ReadFile(path); err != nil || digest(data) != sum {
				return fmt.Errorf("%s has been edited since it was exported: move it away, or name another folder", path)
			}
			present[name] = sum
		}
		return nil
	})
	old.SHA256 = present
	return old, others, err
}

// replace renames temp to dir, and carries the other files of the old dir over.
func replace(dir, temp string, others []string) error {
	aside := temp + "-old"
	if err := os.Rename(dir, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(temp, dir); err != nil {
		return errors.Join(err, os.Rename(aside, dir))
	}
	for _, name := range slices.Sorted(slices.Values(others)) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.Rename(filepath.Join(aside, name), path)); err != nil {
			return fmt.Errorf("the old files of %s are left in %s: %w", dir, aside, err)
		}
	}
	return os.RemoveAll(aside)
}
