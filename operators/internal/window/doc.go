// Package window maintains window functions. window.go begins with the rule, the state
// and the cost. The functions are in package winfunc.
package window
