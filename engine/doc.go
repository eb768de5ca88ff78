// Package engine is Deltaloom: an embedded SQL database whose dynamic tables are
// kept up to date from each change alone.
//
// [Open] returns a [DB], which is safe for concurrent use and commits each statement
// by itself. A [Tx] groups statements, and a [Session] also keeps SET values and
// understands BEGIN and COMMIT. Each is a [Runner]: it runs SQL with Exec and Query,
// and takes Arrow data with Append, AppendStream and Apply. The functions [Query]
// and [Append] do the same with structs.
//
// A service calls [DB.Migrate] with its schema at every start, takes in a queue's
// batches exactly once with [DB.Ingest], and follows results with [DB.Subscribe].
// [DB.Stats] and [WithLogger] show how it is doing, and [DB.Backup] copies it.
//
// One transaction at a time writes, so transactions are serializable. Readers
// see a snapshot and never block the writer. A commit that has returned
// survives a crash.
//
// Every error of the package's own is an [*Error] with a SQLSTATE. No argument
// makes a call panic, and the package prints nothing.
package engine
