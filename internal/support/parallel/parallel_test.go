package parallel

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryPartRunsAndAnErrorComesBack(t *testing.T) {
	ran := make([]bool, 3)
	err := Do(len(ran), func(part int) error {
		if ran[part] = true; part == 2 {
			return io.EOF
		}
		return nil
	})
	require.ErrorIs(t, err, io.EOF)
	require.Equal(t, []bool{true, true, true}, ran)
}

func TestAPanicReachesTheCaller(t *testing.T) {
	require.PanicsWithValue(t, "in a worker", func() {
		_ = Do(2, func(part int) error {
			if part == 1 {
				panic("in a worker")
			}
			return nil
		})
	})
}
