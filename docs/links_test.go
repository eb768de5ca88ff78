package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func pagesIn(t *testing.T, dirs ...string) (pages []string) {
	for _, dir := range dirs {
		found, err := filepath.Glob(filepath.Join(checkout, dir, "*.md"))
		require.NoError(t, err)
		require.NotEmpty(t, found, dir)
		pages = append(pages, found...)
	}
	return pages
}

func proseOf(t *testing.T, page string) string {
	return fencedBlock.ReplaceAllString(readFile(t, page), "")
}

func linksOf(t *testing.T, page string) (targets []string) {
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(proseOf(t, page), ""), -1) {
		targets = append(targets, match[1])
	}
	return targets
}

// anchorsOf spells a page's headings as GitHub does in links.
func anchorsOf(t *testing.T, page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(proseOf(t, page), -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pagesIn(t, ".", "docs", "bench") {
		for _, target := range linksOf(t, page) {
			if strings.Contains(target, "://") {
				continue
			}
			path, anchor, hasAnchor := strings.Cut(target, "#")
			file := page
			if path != "" {
				file = filepath.Join(filepath.Dir(page), path)
			}
			_, err := os.Stat(file)
			if assert.NoError(t, err, "%s links to %s", page, target) && hasAnchor {
				assert.Contains(t, anchorsOf(t, file), anchor, "%s links to %s", page, target)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := readFile(t, checkout+"/README.md")
	for _, page := range pagesIn(t, "docs") {
		row := `(?m)^\| \[.*\]\(docs/` + regexp.QuoteMeta(filepath.Base(page)) + `\) \|`
		assert.True(t, regexp.MustCompile(row).MatchString(readme), "the README's table lacks %s", page)
	}
}
