// Command gendocs writes the manual's page on the causes from the rules' own prose.
package main

import (
	"bytes"
	"log"
	"os"

	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/render"
)

//go:generate go run .

const page = "../../docs/causes.md"

func generate() ([]byte, error) {
	var buf bytes.Buffer
	err := render.CauseManual(&buf, diagnose.Catalogue())
	return buf.Bytes(), err
}

func main() {
	text, err := generate()
	if err == nil {
		err = os.WriteFile(page, text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
