package listen_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/deltaloom/deltaloom/internal/support/listen"
)

// Numeric addresses are only parsed, so nothing here touches the network.
func TestAddress(t *testing.T) {
	for _, address := range []string{"127.0.0.1:5432", "127.8.9.1:0", "[::1]:5432"} {
		_, err := listen.Address(address, false)
		assert.NoError(t, err, address)
	}
	for _, address := range []string{"", ":5432", "0.0.0.0:5432", "[::]:5432", "192.0.2.1:5432"} {
		_, err := listen.Address(address, false)
		assert.ErrorIs(t, err, listen.ErrExposed, address)
		_, err = listen.Address(address, true)
		assert.NoError(t, err, address)
	}
	_, err := listen.Address("5432", true)
	assert.ErrorContains(t, err, "missing port")
}
