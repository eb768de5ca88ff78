package soak

import (
	"flag"
	"fmt"
	"os"
	osexec "os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/parquet"
)

var (
	memoryLimit = flag.Int64("memory", 0, "the memory limit, in MB, under which to run TestPeakMemory")
	wideRows    = flag.Int("wide", 12_500, "how many rows of 32 kB TestPeakMemory uses")
	memoryDir   = flag.String("memory-dir", "", "where TestPeakMemory keeps its tables")
	memoryChild = flag.String("memory-use", "", "the one use for TestPeakMemory to run, in this process")
)

// TestPeakMemory runs each use in a process of its own, which is a Go host with the collector's default settings.
func TestPeakMemory(t *testing.T) {
	switch {
	case *memoryLimit == 0:
		t.Skip("it needs -memory, as under make soak")
	case *memoryChild != "":
		measurePeakMemory(t)
		return
	}
	dir := t.TempDir()
	for _, use := range memoryUses {
		t.Run(use.name, func(t *testing.T) {
			child := osexec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestPeakMemory$",
				fmt.Sprint("-memory=", *memoryLimit), fmt.Sprint("-wide=", *wideRows), "-memory-dir="+dir, "-memory-use="+use.name)
			child.Env = append(os.Environ(), "GOGC=100", "GOMEMLIMIT=off")
			output, err := child.CombinedOutput()
			require.NoError(t, err, "%s", output)
			t.Logf("%s", regexp.MustCompile("peak.*").Find(output))
		})
	}
}

func measurePeakMemory(t *testing.T) {
	db, err := engine.Open(filepath.Join(*memoryDir, "db"), engine.WithMemoryLimit(*memoryLimit<<20), parquet.Format())
	require.NoError(t, err)
	use := memoryUses[slices.IndexFunc(memoryUses, func(u memoryUse) bool { return u.name == *memoryChild })]
	t.Run(use.name, func(t *testing.T) {
		use.check(t, db, memorySizes{wide: *wideRows, narrow: 2_000_000, running: 4000, clients: 40}, *memoryDir)
	})
	require.NoError(t, db.Close())

	status, err := os.ReadFile("/proc/self/status")
	require.NoError(t, err)
	kilobytes, err := strconv.ParseInt(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 10, 64)
	require.NoError(t, err)
	fmt.Printf("peak resident memory %d MB, in %.1f s of CPU\n", kilobytes>>10, cpuSeconds())
	require.LessOrEqual(t, kilobytes>>10, *memoryLimit*3/2+64)
}
