// Package access gets rows out of storage: the scan of a table, the conditions and runtime
// filters that let it skip rows, and the access paths through an index and through a stored copy.
package access
