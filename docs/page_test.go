package docs

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// snippet is a fenced block of a page.
type snippet struct {
	line     int
	language string
	// attributes are the words that follow the language.
	attributes []string
	text       string
}

func (s snippet) has(attribute string) bool { return slices.Contains(s.attributes, attribute) }

// file returns the path in the attribute file=path, if there is one.
func (s snippet) file() (path string, found bool) {
	for _, attribute := range s.attributes {
		if path, found = strings.CutPrefix(attribute, "file="); found {
			return path, true
		}
	}
	return "", false
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func snippetsOf(t *testing.T, page string) (snippets []snippet) {
	var open *snippet
	var indent string
	for i, line := range strings.Split(readFile(t, page), "\n") {
		before, info, isFence := strings.Cut(line, "```")
		switch isFence = isFence && strings.TrimSpace(before) == ""; {
		case isFence && open == nil:
			words := append(strings.Fields(info), "")
			open, indent = &snippet{line: i + 1, language: words[0], attributes: words[1:]}, before
		case isFence:
			snippets, open = append(snippets, *open), nil
		case open != nil:
			open.text += strings.TrimPrefix(line, indent) + "\n"
		}
	}
	require.Nil(t, open, "%s has a fence that is never closed", page)
	return snippets
}

// trimLines applies trim to each line, and drops the empty ones.
func trimLines(text string, trim func(string) string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if line = trim(line); line != "" {
			kept.WriteString("\n" + line)
		}
	}
	return kept.String() + "\n"
}
