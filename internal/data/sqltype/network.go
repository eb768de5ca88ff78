package sqltype

import (
	"net/netip"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/network"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func init() {
	host := address(vector.Inet, CatalogRow{OID: 869, ArrayOID: 1041, Preferred: true})
	host.Name, host.Rank = "inet", 2
	define(host)

	block := address(vector.Cidr, CatalogRow{OID: 650, ArrayOID: 651})
	block.Name, block.Rank = "cidr", 1
	define(block)
}

// address returns what inet and cidr have in common.
func address(kind vector.Kind, row CatalogRow) Definition {
	row.Category, row.Align, row.Storage = 'I', 'i', 'm'
	return Definition{
		Kind: kind, Family: vector.Inet, Catalog: row,
		Text: TextForm{
			Append: func(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
				return network.AppendText(dst, network.Stored(v.Bytes(i)), kind == vector.Cidr)
			},
			Cast: func(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
				return network.AppendText(dst, network.Stored(v.Bytes(i)), true)
			},
			Parse: func(v *vector.Vector, text string, _ *time.Location, _ *datetime.ZoneBook) error {
				value, ok := network.Parse(text, kind == vector.Cidr)
				if !ok {
					return malformed(kind, text)
				}
				return fromPrefix(v, value)
			},
		},
		Binary: BinaryForm{Append: appendBinaryAddress, Parse: parseBinaryAddress},
	}
}

func fromPrefix(v *vector.Vector, value netip.Prefix) error {
	if v.Type.Kind == vector.Cidr && value != value.Masked() {
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid cidr value %q: it has bits set to the right of its mask", value)
	}
	v.AppendBytes(network.Append(nil, value))
	return nil
}

// The binary form is the family, the length of the prefix, whether it is a cidr, the size of the address, and that.
const addressHeader = 4

var familyOfSize = map[int]byte{4: 2, 16: 3}

func appendBinaryAddress(dst []byte, v *vector.Vector, i int) []byte {
	value := network.Stored(v.Bytes(i))
	octets := value.Addr().AsSlice()
	var isNetwork byte
	if v.Type.Kind == vector.Cidr {
		isNetwork = 1
	}
	return append(append(dst, familyOfSize[len(octets)], byte(value.Bits()), isNetwork, byte(len(octets))), octets...)
}

func parseBinaryAddress(v *vector.Vector, data []byte) error {
	size := len(data) - addressHeader
	if family, found := familyOfSize[size]; !found || data[0] != family || int(data[3]) != size || int(data[1]) > 8*size {
		return malformedBinary(v.Type)
	}
	host, _ := netip.AddrFromSlice(data[addressHeader:])
	return fromPrefix(v, netip.PrefixFrom(host, int(data[1])))
}
