// Package throttle slows down the guessing of a password.
//
// Delaying the answer to a wrong password would not do: a guesser opens many connections, and takes
// silence for a no. So a client's attempts are answered one at a time, and after repeated
// failures each waits, whether it is right or wrong.
package throttle

import (
	"errors"
	"hash/maphash"
	"net/netip"
	"time"
)

const (
	// freeFailures leaves room for typing mistakes. After them the delay doubles from one to the other.
	freeFailures                = 2
	shortestDelay, longestDelay = 250 * time.Millisecond, 2 * time.Second
	// longestWait lets an attempt sit out the present delay and the one after it.
	longestWait = 2*longestDelay + time.Second
	// Only time makes up for failures. A success must not, since the guesser may share an address with a user.
	forgetAfter = time.Minute
	// gateCount bounds both the memory and the rate of guesses from any number of addresses.
	gateCount = 256
	// ipv6Bits is the size of the network that one host commonly has to itself.
	ipv6Bits = 64
)

// ErrBusy is the error for an attempt whose turn did not come. The client must not learn whether it was right.
var ErrBusy = errors.New("too many failed logins from this address; try again in a few seconds")

// Gate is the queue of one client's attempts. It is safe for concurrent use.
type Gate struct {
	// turn has an element while nobody is at the front of the queue. Whoever takes it may use the other fields.
	turn       chan struct{}
	failures   int
	delay      time.Duration
	lastFailed time.Time
}

// NewGate returns a gate that has seen no failure.
func NewGate() *Gate {
	g := &Gate{turn: make(chan struct{}, 1)}
	g.turn <- struct{}{}
	return g
}

// Pass returns once an attempt may be answered. It gives up with ErrBusy after a few seconds, or when done is closed.
func (g *Gate) Pass(done <-chan struct{}, isRight bool) error {
	timeout := time.After(longestWait)
	if !await(g.turn, done, timeout) {
		return ErrBusy
	}
	defer func() { g.turn <- struct{}{} }()
	if left := g.delay - time.Since(g.lastFailed); left > 0 && !await(time.After(left), done, timeout) {
		return ErrBusy
	}
	if !isRight {
		g.noteFailure()
	}
	return nil
}

func await[T any](ready <-chan T, done <-chan struct{}, timeout <-chan time.Time) bool {
	select {
	case <-ready:
		return true
	case <-done:
	case <-timeout:
	}
	return false
}

func (g *Gate) noteFailure() {
	if time.Since(g.lastFailed) > forgetAfter {
		g.failures, g.delay = 0, 0
	}
	g.failures, g.lastFailed = g.failures+1, time.Now()
	if g.failures > freeFailures {
		g.delay = min(max(2*g.delay, shortestDelay), longestDelay)
	}
}

// Gates spreads all addresses over a fixed number of gates, in a way that no client can foresee.
type Gates struct {
	seed  maphash.Seed
	gates [gateCount]*Gate
}

// NewGates returns gates that have seen no failure.
func NewGates() *Gates {
	g := &Gates{seed: maphash.MakeSeed()}
	for i := range g.gates {
		g.gates[i] = NewGate()
	}
	return g
}

// For returns the gate of a client at host:port.
func (g *Gates) For(remote string) *Gate {
	return g.gates[maphash.Comparable(g.seed, clientOf(remote))%gateCount]
}

// clientOf gives one value for the addresses that one machine can choose among. It is zero for this machine.
func clientOf(remote string) netip.Addr {
	address, err := netip.ParseAddr(remote) // A proxy's middleware may have dropped the port.
	if err != nil {
		withPort, _ := netip.ParseAddrPort(remote) // A Unix socket has no address.
		address = withPort.Addr()
	}
	switch address = address.Unmap(); {
	case address.IsLoopback():
		return netip.Addr{}
	case address.Is6():
		return netip.PrefixFrom(address, ipv6Bits).Masked().Addr()
	}
	return address
}
