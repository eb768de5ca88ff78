package files

// copyStream is a STDIN or STDOUT that speaks PostgreSQL's protocol, which
// announces a copy's shape and sends each row in a message of its own.
type copyStream interface {
	BeginCopy(columns int, binary bool) error
}

// announce tells a stream, if it asks for that, what is about to pass through it.
func (f *File) announce(stream any, columns int) (asked bool, err error) {
	s, asked := stream.(copyStream)
	if !asked {
		return false, nil
	}
	return true, s.BeginCopy(columns, f.format == binaryFormat || f.isColumnar() || f.compression == "gzip")
}
