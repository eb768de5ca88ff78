package server

import "github.com/deltaloom/deltaloom/internal/sqlerr"

// A connection may have this many prepared statements and portals. Each kind may
// come from as many bytes as keptMessages messages of the largest size.
const (
	mostStatements = 4096
	mostPortals    = 64
	keptMessages   = 4
)

// A resource is a prepared statement or a portal.
type resource interface {
	// size is that of the message that made it.
	size() int
	release()
}

// registry holds a connection's resources of one kind by name. The one without a name is replaced by the next.
type registry[R resource] struct {
	noun                       string
	missingCode, duplicateCode string
	most, mostBytes            int

	named map[string]R
	bytes int
}

func newRegistry[R resource](noun, missingCode, duplicateCode string, most, mostBytes int) registry[R] {
	return registry[R]{noun: noun, missingCode: missingCode, duplicateCode: duplicateCode, most: most, mostBytes: mostBytes, named: map[string]R{}}
}

func (r *registry[R]) get(name string) (R, error) {
	found, ok := r.named[name]
	if !ok {
		return found, sqlerr.New(r.missingCode, "%s %q does not exist", r.noun, name)
	}
	return found, nil
}

func (r *registry[R]) add(name string, added R) error {
	size := len(name) + added.size()
	if name == "" { // It is exempt from the limits, so that a full connection can still run statements.
		r.remove(name)
	} else if _, taken := r.named[name]; taken {
		return sqlerr.New(r.duplicateCode, "%s %q already exists", r.noun, name)
	} else if len(r.named) >= r.most || r.bytes+size > r.mostBytes {
		err := sqlerr.New(sqlerr.LimitExceeded, "a connection can have %d %ss, of %d bytes together", r.most, r.noun, r.mostBytes)
		return sqlerr.WithHint(err, "close those that are no longer needed")
	}
	r.named[name] = added
	r.bytes += size
	return nil
}

func (r *registry[R]) remove(name string) {
	if found, ok := r.named[name]; ok {
		found.release()
		r.bytes -= len(name) + found.size()
		delete(r.named, name)
	}
}

func (r *registry[R]) clear() {
	for name := range r.named {
		r.remove(name)
	}
}
