package console

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASlowCatalogIsReadSeldomAndDelaysNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cost = 2 * time.Second
		var readings int
		cache := catalogCache{read: func() (catalog, error) {
			readings++
			time.Sleep(cost)
			return catalog{{}}, nil
		}}
		var version uint64
		for end := time.Now().Add(10 * 21 * cost); time.Now().Before(end); time.Sleep(time.Second) {
			start := time.Now()
			c, err := cache.get(t.Context(), mark{version: version})
			require.NoError(t, err)
			assert.Len(t, c, 1)
			assert.True(t, version == 0 || time.Since(start) <= patience)
			version++
		}
		time.Sleep(cost)
		assert.Equal(t, 10, readings)
	})
}

func TestAFailedReadingIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failure := errors.New("no luck")
		cache := catalogCache{read: func() (catalog, error) { return nil, failure }}
		_, err := cache.get(t.Context(), mark{})
		require.ErrorIs(t, err, failure)
		failure = nil
		time.Sleep(time.Second)
		_, err = cache.get(t.Context(), mark{})
		assert.NoError(t, err)
	})
}
