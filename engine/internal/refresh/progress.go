package refresh

import (
	"encoding/binary"

	"github.com/deltaloom/deltaloom/state"
)

// Progress says what a dynamic table's result stands for. It is zero until the first refresh.
type Progress struct {
	// Version is that of the inputs.
	Version uint64
	// RefreshedAt is when the refresh ran and Now what now() meant in it, in microseconds.
	RefreshedAt, Now int64
}

const progressSize = 24

// ProgressOf decodes the progress of a dynamic table.
func ProgressOf(object *state.Object) Progress {
	stored := object.Progress
	if len(stored) != progressSize {
		return Progress{}
	}
	return Progress{
		Version:     binary.LittleEndian.Uint64(stored),
		RefreshedAt: int64(binary.LittleEndian.Uint64(stored[8:])),
		Now:         int64(binary.LittleEndian.Uint64(stored[16:])),
	}
}

func (p Progress) encode() []byte {
	stored := binary.LittleEndian.AppendUint64(make([]byte, 0, progressSize), p.Version)
	stored = binary.LittleEndian.AppendUint64(stored, uint64(p.RefreshedAt))
	return binary.LittleEndian.AppendUint64(stored, uint64(p.Now))
}

// Reaching returns a dynamic table that stands for a later version, in which its inputs are the same.
func Reaching(object *state.Object, version uint64) *state.Object {
	reached, progress := *object, ProgressOf(object)
	progress.Version = version
	reached.Progress = progress.encode()
	return &reached
}
