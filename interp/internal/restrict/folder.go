package restrict

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"lanebook/internal/diag"
)

// A Folder is the files that a cell may use: it reads those in the notebook's folder and below,
// and writes new ones there. A refusal is an error of type *diag.Diagnostic. It is safe for concurrent use.
type Folder struct {
	dir string

	mu   sync.Mutex
	made []fs.FileInfo // by this notebook
}

// within calls do with the folder as a root, which no name and no symbolic link leads out of.
// It tells do what is at name, or nil if nothing is.
func within[T any](f *Folder, name string, do func(*os.Root, fs.FileInfo) (T, error)) (result T, err error) {
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return result, err
	}
	defer root.Close()
	_, outside := root.Stat("..") // package os does not export this error
	info, err := root.Stat(name)
	switch {
	case errors.Is(err, errors.Unwrap(outside)):
		return result, Refusal("the path "+strconv.Quote(name), "it is absolute, or leads out of the notebook's folder").
			Help("name a file in that folder, by its path from there")
	case err == nil && !info.Mode().IsRegular() && !info.IsDir():
		return result, Refusal("the path "+strconv.Quote(name), "it is a device, a pipe or a socket").
			Help("use an ordinary file")
	}
	return do(root, info)
}

// Open is os.Open.
func (f *Folder) Open(name string) (*os.File, error) {
	return within(f, name, func(root *os.Root, _ fs.FileInfo) (*os.File, error) { return root.Open(name) })
}

// Stat is os.Stat.
func (f *Folder) Stat(name string) (fs.FileInfo, error) {
	return within(f, name, func(root *os.Root, _ fs.FileInfo) (fs.FileInfo, error) { return root.Stat(name) })
}

// ReadFile is os.ReadFile.
func (f *Folder) ReadFile(name string) ([]byte, error) {
	return within(f, name, func(root *os.Root, _ fs.FileInfo) ([]byte, error) { return root.ReadFile(name) })
}

// ReadDir is os.ReadDir.
func (f *Folder) ReadDir(name string) ([]fs.DirEntry, error) {
	dir, err := f.Open(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	infos, err := dir.Readdir(0)
	var entries []fs.DirEntry
	for _, info := range infos {
		entries = append(entries, fs.FileInfoToDirEntry(info))
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// Create is os.Create, for a file that is new or that this notebook made, and that is no source of a package.
func (f *Folder) Create(name string) (*os.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return within(f, name, func(root *os.Root, old fs.FileInfo) (*os.File, error) {
		refuse := func(reason string) *diag.Diagnostic {
			return Refusal("a write to "+strconv.Quote(name), reason).Help("give the file another name")
		}
		switch {
		// Windows drops dots and spaces at the end of a name.
		case strings.HasSuffix(strings.ToLower(strings.TrimRight(filepath.Clean(name), ". ")), ".go"):
			return nil, refuse("a test could import it")
		case old != nil && slices.ContainsFunc(f.made, func(own fs.FileInfo) bool { return os.SameFile(own, old) }):
			return root.Create(name)
		}
		file, err := root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666) // which follows no link
		if errors.Is(err, fs.ErrExist) {
			return nil, refuse("the file was there before the notebook ran, and a test may read it")
		}
		if err != nil {
			return nil, err
		}
		if info, err := file.Stat(); err == nil {
			f.made = append(f.made, info)
		}
		return file, nil
	})
}
