// Package planner turns syntax trees into the plan trees that package operators
// runs. It is a part of the engine and no supported API: applications use
// package engine.
//
// A statement passes through four stages, each a package under internal:
//
//	bind      resolves names and types, gives every column a unique id, and applies hints
//	rewrite   removes subqueries, moves filters, orders joins and prunes columns
//	lower     makes columns positional and attaches what is known about each node
//	physical  decides what each operator stores, borrows and shares
//
// Dynamic tables store the output of lower, so Physical is called apart from the others.
//
// No rewrite lets an expression that can fail see a row that the query as
// written keeps from it, but for the two cases that package rewrite names.
// Every error is a *sqlerr.Error with PostgreSQL's code
// and a position. The planner keeps no state and changes neither the syntax
// tree nor the catalog, so it is safe for concurrent use.
package planner
