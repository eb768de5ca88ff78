package models

import (
	"flag"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/deltaloom/deltaloom/engine"
)

var damages = flag.Int("damages", 100, "how many damaged copies of each example project to compile")

func readProject(t *testing.T, dir string) fstest.MapFS {
	project, source := fstest.MapFS{}, os.DirFS(dir)
	require.NoError(t, fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			project[name] = &fstest.MapFile{}
			project[name].Data, err = fs.ReadFile(source, name)
		}
		return err
	}))
	return project
}

// One word of one file is replaced at a time. Whatever comes of it, there is no panic, and an error names a file.
func TestDamagedProjectsFailWithAPlace(t *testing.T) {
	word := regexp.MustCompile(`'[^'\n]*'|[\w/.+]+|\S`)
	replacements := []string{"", "null", "[]", "{}", "[[1]]", "{a: 1}", "''", "0", "none", "{{", "%}", "(", ",", "\n", "\n- ", "*x", "\xff"}
	random, db := rand.New(rand.NewPCG(1, 2)), open(t, engine.Memory)
	for _, dir := range []string{"rides", "shoppers"} {
		whole := readProject(t, "../examples/"+dir+"/project")
		names := slices.Sorted(maps.Keys(whole))
		// Most of what can go wrong is in YAML.
		for _, name := range slices.Clone(names) {
			if strings.Contains(name, ".y") {
				names = append(names, name, name, name, name)
			}
		}
		for range *damages {
			name := names[random.IntN(len(names))]
			text := string(whole[name].Data)
			words := word.FindAllStringIndex(text, -1)
			at := words[random.IntN(len(words))]
			text = text[:at[0]] + replacements[random.IntN(len(replacements))] + text[at[1]:]
			project := maps.Clone(whole)
			project[name] = &fstest.MapFile{Data: []byte(text)}
			var err error
			require.NotPanics(t, func() { err = Compile(t.Context(), db, project, Options{}, io.Discard) }, text)
			if err != nil {
				require.Regexp(t, `^[\w/]+\.(sql|ya?ml|csv)\b|no YAML files`, err.Error(), text)
				require.NotContains(t, err.Error(), "runtime error", text)
			}
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	for name, save := range map[string]func(string) string{
		"CRLF":   func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":    func(text string) string { return "\ufeff" + text },
		"UTF-16": utf16,
	} {
		project := addFiles(fstest.MapFS{}, "== seeds/s.csv\nname\nZoë\n== models/m.sql\nselect name || 'é\n'\nfrom {{ ref('s') }}\n== models/m.yml\nmodels:\n- name: m\n  config: {alias: n}")
		for _, file := range project {
			file.Data = []byte(save(string(file.Data)))
		}
		db := open(t, engine.Memory)
		_, err := Run(t.Context(), db, project, Options{})
		require.NoError(t, err, name)
		require.Equal(t, "Zoëé\n\n", query(t, db, "TABLE n"), name)
	}
}
