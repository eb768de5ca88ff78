// Package nodetest runs test scripts with Node.js and the packages that
// package.json pins. Install them with npm ci in this directory.
//
// What is missing skips the test, or fails it when CI=true.
package nodetest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Command returns a command that runs a CommonJS script, and ends with the test.
// Append to its Env to pass more.
func Command(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	node, err := exec.LookPath("node")
	require(t, err)
	dir, err := ownDir()
	require(t, err)
	packages := filepath.Join(dir, "node_modules")
	if _, err := os.Stat(packages); err != nil {
		require(t, fmt.Errorf("run npm ci in internal/testkit/nodetest: %w", err))
	}
	command := exec.CommandContext(t.Context(), node, append([]string{script}, args...)...)
	command.Env = append(os.Environ(), "NODE_PATH="+packages+string(filepath.ListSeparator)+dir)
	return command
}

// Browse runs a script that drives Chromium through browser.js, and fails the test if it fails.
// The browser is the one that DELTALOOM_CHROMIUM names, or else the chromium on the path.
func Browse(t testing.TB, script string, args ...string) {
	t.Helper()
	browser, err := exec.LookPath(cmp.Or(os.Getenv("DELTALOOM_CHROMIUM"), "chromium"))
	require(t, err)
	command := Command(t, script, args...)
	command.Env = append(command.Env, "DELTALOOM_CHROMIUM="+browser)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// ownDir searches upwards from the test's directory, because -trimpath hides where this file is.
func ownDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		own := filepath.Join(dir, "internal", "testkit", "nodetest")
		if _, err := os.Stat(own); err == nil {
			return own, nil
		}
	}
	return "", errors.New("the test does not run within the checkout")
}

func require(t testing.TB, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("required when CI=true: %v", err)
	}
	t.Skip(err)
}
