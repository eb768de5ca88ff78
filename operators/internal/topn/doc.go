// Package topn has the operators that keep the first rows of an order: top-N in each partition,
// and a query's ORDER BY and LIMIT.
package topn
