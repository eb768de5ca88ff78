// Package engine is Deltaloom: an embedded SQL database whose dynamic tables are
// kept up to date from each change alone.
//
// Open returns a DB, which is safe for concurrent use and commits each statement
// by itself. A Tx groups statements, and a Session also keeps SET values and
// understands BEGIN and COMMIT. All three run SQL with Exec and Query, and take
// Arrow data with Append and Apply.
//
// One transaction at a time writes, so transactions are serializable. Readers
// see a snapshot and never block the writer. A commit that has returned
// survives a crash.
//
// Every error is an *Error with a SQLSTATE. No argument makes a call panic, and
// the package prints nothing.
package engine
