// Package soak holds the tests of what docs/reliability.md promises: crashes,
// kills, failing and damaged disks, concurrency and limits. They run briefly by
// default, and at length under make soak.
package soak
