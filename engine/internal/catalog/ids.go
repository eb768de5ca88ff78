package catalog

// Origin says where the rows come from that a plan scans under an id. It is one high bit of
// the id, and the rest tells sources of that origin apart. Views store those of SystemRows.
type Origin uint64

// The origins.
const (
	// StoredRows are those of a table or dynamic table, under its entry's id.
	StoredRows Origin = 0
	// GroupRows are the groups of the aggregate that a dynamic table ends in, under that table's id.
	GroupRows Origin = 1 << 47
	// SystemRows are those of a system table.
	SystemRows Origin = 1 << 48
	// ChangesCall and FileCall number a statement's calls of changes, and of read_csv and its kin.
	ChangesCall Origin = 1 << 49
	FileCall    Origin = 1 << 50
	// ReturnedRows numbers those of the writes in a statement's WITH.
	ReturnedRows Origin = 1 << 51
)

// ID returns the id of a source of this origin.
func (o Origin) ID(number uint64) uint64 { return uint64(o) | number }

// OriginOf reverses ID.
func OriginOf(id uint64) (origin Origin, number uint64) {
	number = id % uint64(GroupRows)
	return Origin(id - number), number
}
