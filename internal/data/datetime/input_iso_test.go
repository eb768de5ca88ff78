package datetime

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheShortWayAgreesWithTheLongOne(t *testing.T) {
	const alphabet = "00112234569-:. TZ+"
	models := []string{
		"2024-02-29", "0001-01-01", "2023-12-31 23:59:59", "1999-10-30T04:05:06.789", "9999-12-31 23:59:59.9999995",
		"2024-01-01 00:00:00.", "2024-03-04T05:06:07Z", "2024-03-04 05:06:07.5-11", "2024-03-04 05:06:07+05:30",
	}
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range 100_000 {
		text := []byte(models[random.IntN(len(models))])
		for range random.IntN(3) {
			text[random.IntN(len(text))] = alphabet[random.IntN(len(alphabet))]
		}
		if random.IntN(4) == 0 {
			text = text[:random.IntN(len(text))]
		}
		short, long := reader{text: string(text)}, reader{text: string(text)}
		if !short.readISO() {
			require.Equal(t, long, short)
			continue
		}
		taken++
		long.readAnyOrder()
		require.NoError(t, long.err)
		long.seen, long.zone.abbreviation = long.seen&zonePart, ""
		require.Equal(t, long.reading, short.reading)
	}
	require.Greater(t, taken, 10_000)
}
