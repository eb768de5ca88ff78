package soak

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os"
	osexec "os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	memoryLimit = flag.Int64("memory", 0, "the memory limit, in MB, under which to run TestPeakMemory")
	wideRows    = flag.Int("wide", 12_500, "how many rows of 32 kB TestPeakMemory uses")
	narrowRows  = flag.Int("narrow", 2_000_000, "how many rows of 32 bytes TestPeakMemory uses")
)

// TestPeakMemory runs each use in a process of its own. That is the command without
// its limit on the heap, which makes it a Go host with the collector's default settings.
func TestPeakMemory(t *testing.T) {
	if *memoryLimit == 0 {
		t.Skip("it needs -memory, as under make soak")
	}
	binary, dir := buildCommand(t), t.TempDir()
	z := memorySizes{wide: *wideRows, narrow: *narrowRows, running: 4000, clients: 40}
	measure := func(t *testing.T, use memoryUse) {
		command := osexec.CommandContext(t.Context(), binary)
		command.Env = append(os.Environ(), "GOGC=100", "GOMEMLIMIT=off", "DELTALOOM_PASSWORD="+serverPassword)
		database := []string{filepath.Join(dir, "db"), fmt.Sprintf("--memory-limit=%dMB", *memoryLimit)}
		if use.clients != nil {
			command.Args = append([]string{binary, "serve", "--listen=127.0.0.1:0"}, database...)
			serveClients(t, command, func(address string) { use.clients(t, address, z) })
		} else {
			command.Args = append([]string{binary, "--format=csv", "-c", z.expand(use.sql, dir)}, database...)
			output, err := command.CombinedOutput()
			require.NoError(t, err, "%s", output)
			require.Equal(t, 1, strings.Count(string(output), "\nt\n"), "%s", output)
		}
		state := command.ProcessState
		peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) >> 10 //nolint:unconvert // it is narrower on some machines
		t.Logf("%s: peak resident memory %d MB, in %.1f s of CPU", use.name, peak, (state.UserTime() + state.SystemTime()).Seconds())
		if target := *memoryLimit*3/2 + 64; peak > target {
			t.Errorf("that is over %d MB", target)
		}
	}
	for _, use := range memoryUses {
		if use.isLoad {
			measure(t, use)
		} else {
			t.Run(use.name, func(t *testing.T) { measure(t, use) })
		}
	}
}

func serveClients(t *testing.T, server *osexec.Cmd, clients func(address string)) {
	output, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	defer func() {
		require.NoError(t, server.Process.Signal(syscall.SIGTERM))
		_, _ = io.Copy(io.Discard, output) // Wait reports what matters
		require.NoError(t, server.Wait())
	}()
	ready, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	clients(strings.TrimSpace(strings.TrimPrefix(ready, "listening on ")))
}
