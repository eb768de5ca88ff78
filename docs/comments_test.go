package docs

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const checkout = ".."

// goFiles lists the Go files of the checkout by directory.
func goFiles(t *testing.T) map[string][]string {
	files := map[string][]string{}
	require.NoError(t, filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "testdata") {
			return filepath.SkipDir
		}
		if strings.HasSuffix(path, ".go") {
			files[filepath.Dir(path)] = append(files[filepath.Dir(path)], path)
		}
		return err
	}))
	return files
}

func parseFiles(t *testing.T, set *token.FileSet, paths ...string) (files []*ast.File) {
	for _, path := range paths {
		file, err := parser.ParseFile(set, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		require.NoError(t, err)
		files = append(files, file)
	}
	return files
}

func TestEveryExportedNameHasADocComment(t *testing.T) {
	var checked []string
	for dir, paths := range goFiles(t) {
		if parts := strings.Split(filepath.ToSlash(dir), "/"); slices.Contains(parts, "internal") || slices.Contains(parts, "bench") {
			continue
		}
		set := token.NewFileSet()
		p, err := doc.NewFromFiles(set, parseFiles(t, set, paths...), dir)
		require.NoError(t, err)
		if p.Name != "main" && p.Name != "" {
			assert.Empty(t, undocumented(p), dir)
			checked = append(checked, p.Name)
		}
	}
	assert.Subset(t, checked, []string{"engine", "sqldriver"})
}

func undocumented(p *doc.Package) (names []string) {
	check := func(name, comment string) {
		if comment == "" {
			names = append(names, name)
		}
	}
	check("package "+p.Name, p.Doc)
	functions, values := p.Funcs, slices.Concat(p.Consts, p.Vars)
	for _, t := range p.Types {
		check(t.Name, t.Doc)
		functions, values = slices.Concat(functions, t.Funcs, t.Methods), slices.Concat(values, t.Consts, t.Vars)
	}
	for _, f := range functions {
		check(f.Recv+" "+f.Name, f.Doc)
	}
	for _, group := range values {
		for _, spec := range group.Decl.Specs {
			value := spec.(*ast.ValueSpec)
			check(value.Names[0].Name, group.Doc+value.Doc.Text()+value.Comment.Text())
		}
	}
	return names
}
