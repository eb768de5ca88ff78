// Package sqlparse turns text in PostgreSQL 15's dialect into a syntax tree.
// It is a part of the engine and no supported API: applications use package
// engine.
//
// The parser knows syntax and positions, and nothing of types or the catalog.
// Unquoted names arrive folded to lower case. Every error is a *sqlerr.Error
// with a line and column: 42601 for bad syntax, and 0A000, naming the
// construct, for valid PostgreSQL that the tree cannot express.
//
// Parsing takes time and memory linear in the text. A tree is never deeper
// than a fixed limit (error 54001), so later passes may recurse over it. The
// parser keeps no reference to a tree, and no node appears in one twice.
package sqlparse
