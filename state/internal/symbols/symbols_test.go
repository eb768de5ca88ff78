package symbols

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/state/internal/wire"
)

func sampleOf(n int, value func() []byte) (sample Sample) {
	for range n {
		from := len(sample.Data)
		sample.Data = append(sample.Data, value()...)
		sample.Stretches = append(sample.Stretches, Stretch{from, len(sample.Data)})
	}
	return sample
}

func TestAnyBytesComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		// Few letters make long symbols, among them ones of zeros and of the escape's own byte.
		letters := 1 + random.IntN(1<<random.IntN(9))
		value := func() []byte {
			value := make([]byte, random.IntN(1<<random.IntN(10)))
			for i := range value {
				value[i] = byte(random.IntN(letters) - letters/2)
			}
			return value
		}
		encoder := Train(sampleOf(random.IntN(40), value))
		var w wire.Writer
		encoder.Write(&w)
		table, others := Read(wire.NewReader(w)), sampleOf(50, value)
		for _, s := range others.Stretches {
			out := make([]byte, s.To-s.From+Longest)
			size := table.Expand(out, encoder.Append(nil, others.Data, s.From, s.To))
			require.Equal(t, string(others.Data[s.From:s.To]), string(out[:size]))
		}
	}
}

func TestValuesThatAreAlikeShrink(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	path := func() []byte {
		return fmt.Appendf(nil, "/var/log/service-%d/requests.%d.log", random.IntN(5), random.IntN(10_000))
	}
	require.Less(t, Train(sampleOf(400, path)).Ratio(sampleOf(400, path)), 0.2)
}
