package keys

import (
	"encoding/binary"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

const uuidSize = 16

// UUIDHeads returns the heads that Of gives for a column of uuids.
func UUIDHeads(v *vector.Vector) []uint64 {
	heads := make([]uint64, v.Len())
	for i := range heads {
		if id := v.Bytes(i); len(id) == uuidSize {
			heads[i] = binary.BigEndian.Uint64(id)
		}
		if needsEscape(heads[i]) {
			heads[i] = headOf(v, i)
		}
	}
	return heads
}

// setPlainUUIDs is setShortStrings for uuids, which stops at one that is NULL or needs escaping.
func (k *Keys) setPlainUUIDs(tails []int64, data []byte, v *vector.Vector, from int) (int, []byte) {
	for i := from; i < len(k.Heads); i++ {
		id := v.Bytes(i)
		if len(id) != uuidSize {
			return i, data
		}
		head, tail := binary.BigEndian.Uint64(id), binary.BigEndian.Uint64(id[8:])
		if needsEscape(head) || needsEscape(tail) {
			return i, data
		}
		k.Heads[i], tails[i] = head, vector.Ref(len(data), 9)
		data = append(binary.BigEndian.AppendUint64(data, tail), 0)
	}
	return len(k.Heads), data
}
