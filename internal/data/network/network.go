// Package network is PostgreSQL's inet and cidr: an address of IPv4 or IPv6, with the length of its network's prefix.
//
// A value is stored as its family, its network, the length, and the whole address if that differs from the
// network. So stored values sort as PostgreSQL sorts them.
package network

import (
	"net/netip"
	"strconv"
	"strings"
)

// Append appends the stored form of a value.
func Append(dst []byte, value netip.Prefix) []byte {
	dst = append(append(dst, Family(value)), value.Masked().Addr().AsSlice()...)
	dst = append(dst, byte(value.Bits()))
	if value != value.Masked() {
		dst = append(dst, value.Addr().AsSlice()...)
	}
	return dst
}

// Stored reverses Append.
func Stored(stored []byte) netip.Prefix {
	size := 16
	if stored[0] == 4 {
		size = 4
	}
	octets := stored[1:][:size]
	if whole := stored[2+size:]; len(whole) > 0 {
		octets = whole
	}
	address, _ := netip.AddrFromSlice(octets)
	return netip.PrefixFrom(address, int(stored[1+size]))
}

// Family returns 4 or 6.
func Family(value netip.Prefix) byte {
	if value.Addr().Is4() {
		return 4
	}
	return 6
}

// Parse reads a value. A network, as cidr is, may leave out the zeros at its end.
func Parse(text string, isNetwork bool) (_ netip.Prefix, ok bool) {
	written, digits, hasLength := strings.Cut(text, "/")
	length, err := strconv.ParseUint(digits, 10, 8)
	if hasLength && err != nil {
		return netip.Prefix{}, false
	}
	if strings.Contains(written, ":") {
		address, err := netip.ParseAddr(written)
		if !hasLength {
			length = 128
		}
		value := netip.PrefixFrom(address, int(length))
		return value, err == nil && address.Zone() == "" && value.IsValid()
	}
	octets, given := parseOctets(written)
	switch {
	case given == 0, !isNetwork && given < 4 && (!hasLength || int(length)/8 > given):
		return netip.Prefix{}, false
	case !hasLength && given == 1 && octets[0] == 224: // multicast
		length = 4
	case !hasLength:
		length = uint64(max(8*given, classLength(octets[0])))
	}
	value := netip.PrefixFrom(netip.AddrFrom4(octets), int(length))
	return value, value.IsValid()
}

// parseOctets also returns how many there are, or 0 if text is malformed.
func parseOctets(text string) (octets [4]byte, given int) {
	for digits := range strings.SplitSeq(text, ".") {
		octet, err := strconv.ParseUint(digits, 10, 8)
		if err != nil || given == len(octets) {
			return octets, 0
		}
		octets[given] = byte(octet)
		given++
	}
	return octets, given
}

// classLength returns the length of a network by the classes that came before CIDR.
func classLength(first byte) int {
	switch {
	case first >= 240:
		return 32
	case first >= 192 && first < 224:
		return 24
	case first >= 128 && first < 192:
		return 16
	}
	return 8
}

// AppendHost appends the address alone.
func AppendHost(dst []byte, address netip.Addr) []byte {
	// PostgreSQL also writes the last 32 bits as IPv4 if all the others are 0.
	octets := address.As16()
	if address.Is6() && [12]byte(octets[:]) == [12]byte{} && octets[12]|octets[13] != 0 {
		return netip.AddrFrom4([4]byte(octets[12:])).AppendTo(append(dst, "::"...))
	}
	return address.AppendTo(dst)
}

// AppendText appends the address and its length. That of a single host is left out unless it is asked for.
func AppendText(dst []byte, value netip.Prefix, withLength bool) []byte {
	dst = AppendHost(dst, value.Addr())
	if withLength || !value.IsSingleIP() {
		dst = strconv.AppendInt(append(dst, '/'), int64(value.Bits()), 10)
	}
	return dst
}
