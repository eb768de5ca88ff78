package soak

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	osexec "os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

var kills = flag.Int("kills", 6, "how many times TestKills kills the command")

func buildCommand(t *testing.T) string {
	binary := filepath.Join(t.TempDir(), "deltaloom.exe")
	output, err := osexec.CommandContext(t.Context(), "go", "build", "-o", binary, "../../../cmd/deltaloom").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return binary
}

// TestKills sends SIGKILL to the command while it runs a history that prints the number of each finished step.
func TestKills(t *testing.T) {
	binary, random := buildCommand(t), seeded(*firstSeed)
	dir, state, acknowledged := t.TempDir(), bank{}, 0
	for range *kills {
		steps := append([]step{{after: state}}, state.history(random, 300)...)
		done := runAndKill(t, binary, dir, steps, random.IntN(20), time.Duration(random.IntN(20_000))*time.Microsecond)
		acknowledged += done
		possible := []bank{steps[done].after, steps[min(done+1, len(steps)-1)].after}
		if random.IntN(3) == 0 {
			// This one dies while it starts or recovers.
			runAndKill(t, binary, dir, nil, -1, time.Duration(random.IntN(60_000))*time.Microsecond)
		}
		db, err := engine.Open(dir)
		require.NoError(t, err)
		state = requireOneOf(t, db, possible...)
		require.NoError(t, db.Close())
	}
	t.Logf("%d kills, after %d acknowledged steps in all", *kills, acknowledged)
}

// runAndKill kills the command a while after it has finished some step, and returns the last one that it finished.
func runAndKill(t *testing.T, binary, dir string, steps []step, after int, delay time.Duration) (done int) {
	var script, stderr strings.Builder
	for i, step := range steps {
		fmt.Fprintf(&script, "%s;\nSELECT 'done %d' AS step;\n", step.sql, i)
	}
	path := filepath.Join(t.TempDir(), "history.sql")
	require.NoError(t, os.WriteFile(path, []byte(script.String()), 0o600))
	// After the script it waits for input, so it never ends by itself.
	command := osexec.CommandContext(t.Context(), binary, dir, "--format", "csv", "--memory-limit", "1MB", "-f", path, "-f", "-")
	command.Stderr = &stderr
	_, err := command.StdinPipe()
	require.NoError(t, err)
	output, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	kill := func() { time.AfterFunc(delay, func() { _ = command.Process.Kill() }) }
	if after < 0 {
		kill()
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if number, ok := strings.CutPrefix(lines.Text(), "done "); ok {
			done, err = strconv.Atoi(number)
			require.NoError(t, err)
			if done == after {
				kill()
			}
		}
	}
	require.Error(t, command.Wait())
	require.NotContains(t, stderr.String(), "ERROR")
	require.NotContains(t, stderr.String(), "goroutine ")
	return done
}
