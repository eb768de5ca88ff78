package main

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWordAloneCreatesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("build", 0o700))
	for _, args := range []string{"test", "build", "srve", "status --format json", "--timing serve", "?", "memory"} {
		for _, input := range []string{"", "\n-- nothing\n"} {
			got := deltaloom(t, input, strings.Fields(args)...)
			assert.Equal(t, statusUsage, got.status, args)
			assert.Contains(t, got.err, "neither a command nor a database")
		}
	}
	assert.Contains(t, deltaloom(t, "", "srve").err, `did you mean "serve"?`)
	assert.Contains(t, deltaloom(t, "y\ny\n", "init").err, "syntax error")

	assert.Equal(t, deltaloom(t, "", "--help"), deltaloom(t, "", "help"))
	assert.Equal(t, deltaloom(t, "", "--version"), deltaloom(t, "", "version"))
	for name := range commands {
		assert.Equal(t, outcome{out: deltaloom(t, "", name, "--help").out}, deltaloom(t, "", "help", name))
	}
	assert.Equal(t, statusUsage, deltaloom(t, "", "help", "-c", "SELECT 1").status)
	assert.Equal(t, statusUsage, deltaloom(t, "", "version", "-c", "SELECT 1").status)

	for dir, want := range map[string]int{".": 1, "build": 0} {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Len(t, entries, want)
	}
}

func TestWaysToCreateADatabase(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.Equal(t, outcome{out: "CREATE TABLE\n"}, deltaloom(t, "", "a", "-c", "CREATE TABLE t (n int)"))
	assert.Equal(t, outcome{out: "CREATE TABLE\nCOPY 1\n"}, deltaloom(t, "CREATE TABLE t (n int);\nCOPY t FROM STDIN;\n1\n\\.\n", "b"))
	assert.Equal(t, outcome{}, deltaloom(t, "", "c", "-f", "-"))
	assert.Equal(t, outcome{}, deltaloom(t, "", "./help"))
	for _, dir := range []string{"a", "b", "c", "help"} {
		assert.True(t, hasDatabase(dir), dir)
	}
	assert.Equal(t, outcome{}, deltaloom(t, "", "a"))

	for answer, agrees := range map[string]bool{"y\n": true, "Yes\n": true, "\n": false, "": false, "SELECT 1;\n": false} {
		err := (&options{dir: "d"}).askToCreate(console{strings.NewReader(answer), io.Discard, io.Discard})
		assert.Equal(t, agrees, err == nil, answer)
	}
}
