// Package aggregate has GROUP BY and DISTINCT, and carries totals over to a new plan.
// aggregate.go begins with the rule, the state and the cost. The functions are in package aggfunc.
package aggregate
