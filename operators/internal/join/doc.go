// Package join has the joins: of every kind on keys or ranges, in views and in queries, and
// the dimension join. join.go and dimension.go each begin with the rule, the state and the cost.
package join
