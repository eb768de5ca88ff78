package blob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/zeebo/xxh3"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// sealName is a file that exists while a cleanly closed store stays closed.
//
// Pebble takes damage near the end of its manifest for an interrupted write, and
// would open an older state. The seal holds a hash of the manifests and markers,
// and then a hash of that, so that a seal which is itself damaged proves nothing.
const sealName = "SEAL"

func sealOf(files vfs.FS, dir string) ([]byte, error) {
	names, err := files.List(dir)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	hash := xxh3.New()
	for _, name := range names {
		if isOutline(name) {
			content, err := readFile(files, files.PathJoin(dir, name))
			if err != nil {
				return nil, err
			}
			_, _ = hash.Write(append(content, name...)) // hashing cannot fail
		}
	}
	return withHash(hash.Sum(nil)), nil
}

func withHash(b []byte) []byte { return binary.BigEndian.AppendUint64(slices.Clip(b), xxh3.Hash(b)) }

func readFile(files vfs.FS, path string) ([]byte, error) {
	file, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(file)
	return content, errors.Join(err, file.Close())
}

// seal may only be called when Pebble has closed.
func seal(files vfs.FS, dir string) error {
	content, err := sealOf(files, dir)
	if err != nil {
		return err
	}
	// Old manifests that were removed must not come back in a crash that keeps the seal.
	if err := SyncDir(files, dir); err != nil {
		return err
	}
	file, err := files.Create(files.PathJoin(dir, sealName), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// unseal checks and removes the seal, if there is one.
func unseal(files vfs.FS, dir string) error {
	path := files.PathJoin(dir, sealName)
	stored, err := readFile(files, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	found, err := sealOf(files, dir)
	if err != nil {
		return err
	}
	isIntact := len(stored) == len(found) && bytes.Equal(stored, withHash(stored[:len(stored)/2]))
	if isIntact && !bytes.Equal(stored, found) {
		return sqlerr.New(sqlerr.DataCorrupted, "stored data is damaged: a MANIFEST or marker file in %s has changed since the database was closed", dir)
	}
	if err := files.Remove(path); err != nil {
		return err
	}
	return SyncDir(files, dir)
}
