package docs_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"snaprelay/conf"
)

var (
	repository = os.DirFS("..")

	fenced      = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	mention     = regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)
)

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := fs.ReadFile(repository, file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// shipped returns the files that a release holds beside the binary, and the pages among them.
func shipped(t *testing.T) (files, pages []string) {
	t.Helper()
	list, err := exec.Command("sh", "../scripts/manual-files.sh").Output()
	if err != nil {
		t.Fatal(err)
	}
	files = append(strings.Fields(string(list)), "LICENSE")
	return files, slices.DeleteFunc(slices.Clone(files), func(file string) bool { return path.Ext(file) != ".md" })
}

func prose(t *testing.T, page string) string { return fenced.ReplaceAllString(read(t, page), "") }

// checkTarget wants FILE or FILE#ANCHOR to be in a release, with anchors made from headings as GitHub makes them.
func checkTarget(t *testing.T, files []string, from, target string) {
	t.Helper()
	file, anchor, _ := strings.Cut(target, "#")
	if !slices.ContainsFunc(files, func(f string) bool { return f == file || strings.HasPrefix(f, file+"/") }) {
		t.Errorf("%s refers to %s, which scripts/manual-files.sh does not list", from, file)
		return
	}
	if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(t, file), -1), func(h []string) bool {
		return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
	}) {
		t.Errorf("%s refers to %s, which has no such heading", from, target)
	}
}

func TestLinksWorkInARelease(t *testing.T) {
	files, pages := shipped(t)
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			switch target := match[1]; {
			case strings.Contains(target, "://"):
			case target[0] == '#':
				checkTarget(t, files, page, page+target)
			default:
				checkTarget(t, files, page, path.Join(path.Dir(page), target))
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	_, pages := shipped(t)
	readme := read(t, "README.md")
	for _, page := range pages {
		if strings.HasPrefix(page, "docs/") && !strings.Contains(readme, "("+page+")") {
			t.Errorf("README.md has no link to %s", page)
		}
	}
}

func TestPagesThatTheSourceNamesExist(t *testing.T) {
	files, _ := shipped(t)
	err := fs.WalkDir(repository, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "node_modules", "built"}, entry.Name()):
			return fs.SkipDir
		case slices.Contains([]string{".go", ".js", ".yaml", ".md", ".gd"}, path.Ext(file)):
			if text := read(t, file); strings.Contains(text, "docs/") {
				for _, target := range mention.FindAllString(text, -1) {
					checkTarget(t, files, file, target)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestCompleteConfigsLoad(t *testing.T) {
	_, pages := shipped(t)
	loaded := 0
	for _, page := range pages {
		for _, block := range fenced.FindAllStringSubmatch(read(t, page), -1) {
			if text := "\n" + block[2]; block[1] != "yaml" || !strings.Contains(text, "\nupstream:") || !strings.Contains(text, "\nlisten:") {
				continue
			}
			if _, err := conf.Parse(page, []byte(block[2])); err != nil {
				t.Error(err)
			}
			loaded++
		}
	}
	if loaded == 0 {
		t.Error("the manual has no complete config")
	}
}
