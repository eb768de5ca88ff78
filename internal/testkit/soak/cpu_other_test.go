//go:build !linux

package soak

import "math"

func cpuSeconds() float64 { return math.NaN() }
