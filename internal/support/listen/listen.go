// Package listen holds the rule for where the servers may listen: an address
// that other machines can reach needs TLS, unless the user has said otherwise.
package listen

import (
	"errors"
	"fmt"
	"net"
)

// ErrExposed is the reason for refusing an address.
var ErrExposed = errors.New("it is not a loopback address, and without TLS others on the network could read and alter the traffic")

// Address resolves host:port, and refuses all but loopback unless anywhere is set.
// Listen on the result and not on the name, which may resolve otherwise next time.
func Address(address string, anywhere bool) (*net.TCPAddr, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err == nil && !anywhere && !resolved.IP.IsLoopback() {
		err = ErrExposed
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w", address, err)
	}
	return resolved, nil
}
