// Package core is what all operators share: their interfaces, the compiler that wires them
// together, and the step in which they run, with its trees and its memory.
package core
