// Package templates holds the text of the files that are installed on hosts. Package configgen fills them.
package templates

import (
	"bytes"
	"embed"
	"fmt"
	"text/template"
)

//go:embed *.tmpl
var files embed.FS

// Set is the parsed templates. It may be used from several goroutines.
type Set struct{ all *template.Template }

// Load parses the templates.
func Load() (Set, error) {
	all, err := template.ParseFS(files, "*.tmpl")
	return Set{all}, err
}

// Fill returns the file that the template NAME.tmpl makes of data.
func (s Set) Fill(name string, data any) ([]byte, error) {
	var out bytes.Buffer
	if err := s.all.ExecuteTemplate(&out, name+".tmpl", data); err != nil {
		return nil, fmt.Errorf("generate %s: %w", name, err)
	}
	return out.Bytes(), nil
}
