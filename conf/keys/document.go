package keys

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Document is one config while it is read. The zero value is ready, with paths that start from the working directory.
type Document struct {
	// Dir is where the relative paths in the config start.
	Dir string
	// Files lists the other files that the config has named.
	Files []string

	problems report
}

// Problems returns what has been found wrong so far.
func (d *Document) Problems() []Problem { return d.problems }

// Parse turns YAML into nodes. The source stands for the file in messages. It returns nil when the text cannot be read any further.
func (d *Document) Parse(source string, data []byte) *Node {
	return readTree(source, data, &d.problems)
}

// Map is Parse for single values that come from somewhere other than a file.
func (d *Document) Map(source string, texts map[string]string) *Node {
	root := &Node{kind: mapNode, source: source, report: &d.problems}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		root.Ensure(name).Override(source, texts[name])
	}
	return root
}

// Include returns the contents of the YAML file that a node names, or nil.
func (d *Document) Include(n *Node, what string) *Node {
	var path string
	if Value("", &path, d.Path()).Read(n); path == "" {
		return nil
	}
	data, err := ReadFile(path, MaxFileBytes)
	if err != nil {
		n.Fail("cannot read %s: %s", what, Printable(err.Error()))
		return nil
	}
	return d.Parse(path, data)
}

// Path is a file's name, which starts from Dir unless it is absolute.
func (d *Document) Path() Syntax[string] {
	path := FreeText("a file's path", "give a file's path")
	asWritten := path.Parse
	path.Parse = func(text string) (string, error) {
		file, err := asWritten(text)
		if err == nil && !filepath.IsAbs(file) {
			file, err = filepath.Abs(filepath.Join(d.Dir, file))
		}
		if err == nil {
			d.Files = append(d.Files, file)
		}
		return file, err
	}
	return path
}

// ReadFile stops one byte past the limit, so that the caller can tell a file that is too large.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit+1))
}
