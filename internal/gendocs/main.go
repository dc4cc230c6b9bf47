// Command gendocs writes the files that follow from the code: the manual's pages on the
// causes, the examples that `explain` prints, and the role in the kustomize base.
package main

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/podcause/podcause/internal/causes"
)

//go:generate go run .

const (
	root        = "../../"
	pagesDir    = "docs/causes/"
	examplesDir = "internal/examples/text/"
)

func main() {
	files, err := generate(context.Background(), causes.Catalogue())
	if err != nil {
		log.Fatal(err)
	}
	for _, path := range leftovers(files) {
		err = errors.Join(err, os.Remove(root+path))
	}
	for path, text := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(root+path), 0o755), os.WriteFile(root+path, []byte(text), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// leftovers lists the pages and examples of causes that no longer have them.
func leftovers(files map[string]string) (paths []string) {
	for _, pattern := range []string{pagesDir + "*.md", examplesDir + "*.txt"} {
		found, _ := fs.Glob(os.DirFS(root), pattern) // The patterns are valid.
		for _, path := range found {
			if _, current := files[path]; !current {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
