// Package linear has the operators that treat each row by itself, so that the change of
// their output is their output for the change, and the constant inputs.
//
// State: none.
// Cost: the changed rows.
package linear
