// Package state stores tables, indexes and operator state, and is the only user
// of Pebble. It is a part of the engine and no supported API.
//
// Tables, trees and the Root that holds them are immutable values that share
// structure with the values they came from. A snapshot is therefore a pointer,
// a rollback drops one, and the change between two versions of a table is read
// off the two values. All of them are safe for concurrent use; writers and
// cursors are not.
//
// Pebble holds a checkpoint, the commits since it, and the blobs that those refer
// to. docs/format.md describes the keys and records.
//
// Blobs are never overwritten, so a checkpoint takes effect with the one write
// of its root. Reclaim deletes the blobs that neither the checkpoint, the log nor
// a root in use leads to, so a pointer alone does not keep a version readable.
package state
