//go:build !amd64 || purego

package packed

func (*ints) unpack([]int64, int) int { return 0 }
