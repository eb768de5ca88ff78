// Package server exposes an open database over PostgreSQL's protocol, so that
// psql, drivers and dashboards can use it while the application does.
//
// [Listen] starts a [Server]. Each connection is an [engine.Session] that reads
// PostgreSQL's dialect and cannot name files. Clients log in as the user
// "deltaloom" with SCRAM-SHA-256, and the database name is not looked at.
//
// The server waits only so long for a client that has a transaction open, so
// one that stalls cannot keep the application from writing. Nothing that a client
// sends makes it panic, and it prints nothing. docs/server.md has the details.
package server
