package builtin

import (
	"math/big"
	"net/netip"

	"github.com/deltaloom/deltaloom/internal/data/network"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func init() {
	ownFunctions = append(ownFunctions, catalog.addNetworks, catalog.addAddressArithmetic)
	declareCast(vector.Cidr, vector.Inet, CastRule{IsImplicit: true, Traits: Total, Kernel: relabel})
	declareCast(vector.Inet, vector.Cidr, CastRule{Traits: Total, Kernel: rowCast(networkOf)})
}

func (r *row) prefix(k int) netip.Prefix { return network.Stored(r.bytes(k)) }

func (r *row) putPrefix(value netip.Prefix) error {
	if r.Type.Kind == vector.Cidr {
		value = value.Masked()
	}
	return r.putAppended(network.Append(r.out.Data, value))
}

func networkOf(r *row) error { return r.putPrefix(r.prefix(0)) }

func (c catalog) addNetworks() {
	for name, lengthsFit := range map[string]func(a, b int) bool{
		"<<": func(a, b int) bool { return a > b }, "<<=": func(a, b int) bool { return a >= b },
		">>": func(a, b int) bool { return a < b }, ">>=": func(a, b int) bool { return a <= b },
		"&&": func(int, int) bool { return true },
	} {
		c.total(name+"(inet, inet) bool", func(r *row) error {
			a, b := r.prefix(0), r.prefix(1)
			return r.putBool(lengthsFit(a.Bits(), b.Bits()) && a.Overlaps(b))
		})
	}
	c.total("host(inet) text", func(r *row) error { return r.putAppended(network.AppendHost(r.out.Data, r.prefix(0).Addr())) })
	c.total("family(inet) int4", func(r *row) error { return r.putInt(int(network.Family(r.prefix(0)))) })
	c.total("masklen(inet) int4", func(r *row) error { return r.putInt(r.prefix(0).Bits()) })
	c.total("network(inet) cidr", networkOf)
	c.total("inet_same_family(inet, inet) bool", func(r *row) error { return r.putBool(r.sameFamily() == nil) })
	c.fallible("set_masklen(inet, int4) inet", setMaskLength)
	c.fallible("set_masklen(cidr, int4) cidr", setMaskLength)
	c.fallible("inet_merge(inet, inet) cidr", func(r *row) error {
		if err := r.sameFamily(); err != nil {
			return err
		}
		a, b := r.prefix(0), r.prefix(1)
		merged := netip.PrefixFrom(a.Addr(), min(a.Bits(), b.Bits()))
		for !merged.Contains(b.Addr()) {
			merged = netip.PrefixFrom(a.Addr(), merged.Bits()-1)
		}
		return r.putPrefix(merged)
	})
}

func (r *row) sameFamily() error {
	if network.Family(r.prefix(0)) != network.Family(r.prefix(1)) {
		return invalidParameter("the addresses are of different families")
	}
	return nil
}

func setMaskLength(r *row) error {
	address, length := r.prefix(0).Addr(), r.int(1)
	if length == -1 {
		length = address.BitLen()
	} else if length < 0 || length > address.BitLen() {
		return invalidParameter("invalid mask length: %d", length)
	}
	return r.putPrefix(netip.PrefixFrom(address, length))
}

func (r *row) address(k int) *big.Int { return new(big.Int).SetBytes(r.prefix(k).Addr().AsSlice()) }

// ones returns the number with so many low bits set.
func ones(n int) *big.Int {
	power := new(big.Int).Lsh(big.NewInt(1), uint(n))
	return power.Sub(power, big.NewInt(1))
}

// putAddress sets the result to a number as an address in the family of argument k.
func (r *row) putAddress(number *big.Int, k, length int) error {
	width := r.prefix(k).Addr().BitLen()
	if number.Sign() < 0 || number.BitLen() > width {
		return errAddressRange
	}
	address, _ := netip.AddrFromSlice(number.FillBytes(make([]byte, width/8)))
	return r.putPrefix(netip.PrefixFrom(address, length))
}

var errAddressRange = sqlerr.New(sqlerr.NumericOutOfRange, "result is out of range")

func (c catalog) addAddressArithmetic() {
	withMasks := func(signature string, keepsLength bool, compute func(address, all, host *big.Int) *big.Int) {
		c.total(signature, func(r *row) error {
			width, length := r.prefix(0).Addr().BitLen(), r.prefix(0).Bits()
			number := compute(r.address(0), ones(width), ones(width-length))
			if !keepsLength {
				length = width
			}
			return r.putAddress(number, 0, length)
		})
	}
	withMasks("~(inet) inet", true, func(address, all, _ *big.Int) *big.Int { return all.Xor(all, address) })
	withMasks("broadcast(inet) inet", true, func(address, _, host *big.Int) *big.Int { return host.Or(host, address) })
	withMasks("netmask(inet) inet", false, func(_, all, host *big.Int) *big.Int { return all.Xor(all, host) })
	withMasks("hostmask(inet) inet", false, func(_, _, host *big.Int) *big.Int { return host })
	for name, combine := range map[string]func(z, x, y *big.Int) *big.Int{"&": (*big.Int).And, "|": (*big.Int).Or} {
		c.fallible(name+"(inet, inet) inet", func(r *row) error {
			if err := r.sameFamily(); err != nil {
				return err
			}
			return r.putAddress(combine(new(big.Int), r.address(0), r.address(1)), 0, max(r.prefix(0).Bits(), r.prefix(1).Bits()))
		})
	}
	moved := func(k int, move func(z, x, y *big.Int) *big.Int) rowFunc {
		return func(r *row) error {
			return r.putAddress(move(new(big.Int), r.address(k), big.NewInt(r.word(1-k))), k, r.prefix(k).Bits())
		}
	}
	c.fallible("+(inet, int8) inet", moved(0, (*big.Int).Add))
	c.fallible("+(int8, inet) inet", moved(1, (*big.Int).Add))
	c.fallible("-(inet, int8) inet", moved(0, (*big.Int).Sub))
	c.fallible("-(inet, inet) int8", func(r *row) error {
		distance, err := new(big.Int).Sub(r.address(0), r.address(1)), r.sameFamily()
		if err == nil && !distance.IsInt64() {
			return errAddressRange
		}
		return r.tryWord(distance.Int64(), err)
	})
}
