// Package state stores tables, indexes and operator state, and is the only user
// of Pebble. It is a part of the engine and no supported API.
//
// Tables, trees and the Root that holds them are immutable values that share
// structure with the values they came from. A snapshot is therefore a pointer,
// a rollback drops one, and the change between two versions of a table is read
// off the two values. All of them are safe for concurrent use; writers and
// cursors are not.
//
// Pebble holds four kinds of key, each a letter and a big-endian number:
//
//	f 0        the format version
//	r 0        the checkpoint: every object, with the ids of its blobs
//	l version  one commit since the checkpoint: rows appended and ids deleted
//	b id       a blob: a chunk's header, column or deletions, a run's header, or a page
//
// Blobs are never overwritten, so a checkpoint takes effect with the one write
// of its r key. A blob is deleted once no value in memory refers to it, and the
// store keeps the values of the checkpoint and the log in memory for that reason.
package state
