// Package recursive has WITH RECURSIVE: an iteration in a query, and a fixpoint in a view.
package recursive
