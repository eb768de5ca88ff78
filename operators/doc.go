// Package operators runs plans: weighted batches in, weighted batches out. It is
// a part of the engine and no supported API.
//
// One set of operators serves ad hoc queries, builds and refreshes. A run is a
// step from one version of the inputs to another, and a query or build is the
// step from nothing. Every operator keeps this contract for its change:
//
//	rows with a negative weight all existed before the step
//	rows with a positive weight all exist after it
//	kept = before - retracted = after - inserted
//
// so no expression ever sees a row that did not exist. The change need not be
// consolidated: a row may be both retracted and inserted.
//
// It runs a physical plan and decides nothing of what is stored, borrowed or shared: that is the
// planner's. This package drives a run and keeps its result. The operators are under internal, a
// package for each family, and compile.go hands each node to one.
//
// Compiled operators are immutable and shared. What one run learns lives in its
// step, and what outlasts it is returned as new immutable state.
package operators
