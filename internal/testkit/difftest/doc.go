// Package difftest compares Deltaloom with a real PostgreSQL.
//
// A [Runner] plays a history on both, where each dynamic table is a plain view
// in PostgreSQL, and compares every view after every step. The package's tests
// feed it the cases in testdata and random histories, and also hold the SQL
// file, flight data and crash tests. See docs/testing.md.
package difftest
