// Package vector holds SQL types and the columns and batches that carry values
// between every other part of the engine.
//
// Every type has the same shape, one 64-bit word a value, so one routine
// filters, gathers or stores them all:
//
//	boolean                  0 or 1
//	integers                 the value
//	dates and times          a count of days or microseconds, as kind.go says
//	real, double precision   the bits of a float64
//	numeric                  coefficient<<8 | scale, or a reference into Data
//	all others               offset<<32 | length, a reference into Data
//
// Selecting rows of a text column therefore copies no text, and repeated values
// can share their bytes.
//
// The word of a NULL is always 0. Vectors and batches are immutable once handed
// on, so they may be shared and kept without copying.
package vector
