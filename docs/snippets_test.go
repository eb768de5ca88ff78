package docs

import (
	"bytes"
	"context"
	"go/doc"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestSnippets runs each page from top to bottom. docs/testing.md has the rules for fences.
func TestSnippets(t *testing.T) {
	bin, tested := installPrograms(t), testedGo(t)
	pages, err := filepath.Glob("*.md")
	require.NoError(t, err)
	for _, page := range append(pages, checkout+"/README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			r := &reader{T: t, bin: bin, dir: t.TempDir(), database: t.TempDir(), testedGo: tested}
			require.NoError(t, os.CopyFS(filepath.Join(r.dir, "examples"), os.DirFS(checkout+"/examples")))
			for _, s := range snippetsOf(t, page) {
				r.follow(s)
			}
		})
	}
}

// installPrograms returns the one directory on a snippet's PATH. It has no client that could reach a server on this machine or another.
func installPrograms(t *testing.T) (bin string) {
	bin = t.TempDir()
	built, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, checkout+"/cmd/deltaloom").CombinedOutput()
	require.NoError(t, err, "%s", built)
	for _, name := range strings.Fields("bash cat cmp cp cut diff grep gzip head ls mkdir mv rm sed sort tail wc") {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	return bin
}

// testedGo returns, without indentation, the Go code that tests run: examples with output, and the tested programs under examples.
func testedGo(t *testing.T) (sources []string) {
	for dir, paths := range goFiles(t) {
		isTest := func(path string) bool { return strings.HasSuffix(path, "_test.go") }
		isTestedProgram := strings.HasPrefix(dir, filepath.Join(checkout, "examples")) && slices.ContainsFunc(paths, isTest)
		for _, path := range paths {
			isExample := isTest(path) && strings.Contains(filepath.Base(path), "example")
			if isExample {
				for _, example := range doc.Examples(parseFiles(t, token.NewFileSet(), path)...) {
					isExample = isExample && (example.Output != "" || example.EmptyOutput)
				}
			}
			if isExample || isTestedProgram {
				sources = append(sources, trimLines(readFile(t, path), strings.TrimSpace))
			}
		}
	}
	return sources
}

// reader does what one page says.
type reader struct {
	*testing.T
	bin, dir, database string
	testedGo           []string
	// output is what the last snippet printed.
	output string
}

func (r *reader) follow(s snippet) {
	if path, found := s.file(); found {
		path = filepath.Join(r.dir, path)
		require.NoError(r, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(r, os.WriteFile(path, []byte(s.text), 0o644))
		return
	}
	switch s.language {
	case "sql":
		dialect := "postgres"
		if s.has("mysql") {
			dialect = "mysql"
		}
		r.run(s, "deltaloom", r.database, "--dialect", dialect, "-c", s.text)
	case "sh":
		r.run(s, "bash", "-euo", "pipefail", "-c", r.withoutCheckoutCommands(s))
	case "go":
		excerpt := trimLines(s.text, strings.TrimSpace)
		isTested := slices.ContainsFunc(r.testedGo, func(source string) bool { return strings.Contains(source, excerpt) })
		assert.True(r, isTested, "line %d: no tested example has this code", s.line)
	case "output":
		trim := func(line string) string { return strings.TrimRight(line, " \n") }
		assert.Equal(r, trimLines(s.text, trim), trimLines(r.output, trim), "line %d", s.line)
	case "text":
	default:
		r.Errorf("line %d: a fence needs one of the languages sql, sh, go, output and text, or file=", s.line)
	}
}

func (r *reader) run(s snippet, name string, args ...string) {
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	var out, problems bytes.Buffer
	command := exec.CommandContext(ctx, filepath.Join(r.bin, name), args...)
	command.Env = []string{"PATH=" + r.bin, "HOME=" + r.dir}
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = r.dir, &out, &problems, time.Second
	err := command.Run()
	if r.output = out.String(); s.has("error") {
		r.output += problems.String()
		assert.Equal(r, 1, command.ProcessState.ExitCode(), "line %d should fail", s.line)
	} else {
		assert.NoError(r, err, "line %d: %s", s.line, &problems)
	}
}

var checkoutCommand = regexp.MustCompile(`^(?:\w+=\S* )*((?:make|go)(?: [^#|>&\n]*|\n))`)

// withoutCheckoutCommands takes out the lines for make and go, which would run the tests inside the tests, and checks what they name.
func (r *reader) withoutCheckoutCommands(s snippet) (script string) {
	for line := range strings.Lines(strings.ReplaceAll(s.text, "\\\n", "")) {
		match := checkoutCommand.FindStringSubmatch(line)
		switch {
		case match == nil:
			script += line
		case strings.HasPrefix(match[1], "make"):
			r.checkTargets(s, strings.Fields(match[1])[1:])
		default:
			r.checkPackages(s, strings.Fields(match[1]))
		}
	}
	return script
}

func (r *reader) checkTargets(s snippet, words []string) {
	makefile := readFile(r.T, checkout+"/Makefile")
	for _, word := range words {
		if strings.Contains(word, "=") {
			return
		}
		assert.True(r, strings.Contains(makefile, "\n"+word+":"), "line %d: make has no target %s", s.line, word)
	}
}

func (r *reader) checkPackages(s snippet, words []string) {
	const module = "github.com/deltaloom/deltaloom"
	dir := checkout
	if len(words) > 2 && words[1] == "-C" {
		dir = filepath.Join(dir, words[2])
	}
	for _, word := range words {
		word, _, _ = strings.Cut(word, "@")
		if path := strings.Replace(word, module, "./", 1); strings.HasPrefix(path, "./") {
			_, err := os.Stat(filepath.Join(dir, strings.TrimSuffix(path, "...")))
			assert.NoError(r, err, "line %d", s.line)
		}
	}
}
