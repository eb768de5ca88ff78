// Package flink exports tables and dynamic tables as a job for Flink SQL 2.1.
//
// Each table becomes a source over a changelog, and each dynamic table a view,
// translated from its bound plan. Only what an allow-list has is translated, and
// Export refuses the rest by name. docs/scaling.md lists the differences that remain.
//
// Two rules hold throughout. Every stream is a multiset without a declared key,
// so that it is enough for a row's removal to follow the same path as its
// insertion. And no expression may fail, because Flink also evaluates rows that
// exist only halfway through a transaction.
package flink
