// Package sqldriver registers Deltaloom with database/sql as "deltaloom".
//
//	db, err := sql.Open("deltaloom", "data?memory_limit=256MB&timezone=Europe/Paris")
//
// The data source name is a directory or ":memory:", perhaps followed by options
// in the form of a URL's query. memory_limit is engine.WithMemoryLimit,
// scratch_limit is engine.WithScratchLimit, and
// file_access=false is engine.WithoutFileAccess. Any other option is a setting that
// each connection starts with, as if by SET. For the remaining options of
// engine.Open, use OpenDB.
//
// All connections of a pool are sessions of one engine.DB, and so are those of
// other pools that name the same directory. It closes with the last of them.
// Each pool that names ":memory:" has a database of its own.
//
// Parameters are $1, $2 and so on, or else all ?. Transactions are serializable,
// which satisfies every isolation level. One that is not ReadOnly waits at its
// start to become the only writer, and so never has to be retried.
//
// Errors are those of package engine.
package sqldriver
