package parquet

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/parquet/compress"
)

// Arrow's table of codecs is the whole program's. Ours go in under numbers that
// no file has, and only footers that readFooter has restated lead to them.
const standInOffset = 0x444c0000

var standIns = map[compress.Compression]bool{}

func init() {
	register := func(stored compress.Compression, codec compress.Codec) {
		standIns[stored] = true
		compress.RegisterCodec(stored+standInOffset, emptyPages{codec})
	}
	for _, stored := range []compress.Compression{compress.Codecs.Snappy, compress.Codecs.Gzip, compress.Codecs.Brotli} {
		if codec, err := compress.GetCodec(stored); err == nil {
			register(stored, codec)
		}
	}
	if raw, err := compress.GetCodec(compress.Codecs.Lz4Raw); err == nil {
		register(compress.Codecs.Lz4, hadoopLZ4{raw})
	}
}

// standIn returns the codec that reads a stored one.
func standIn(stored int64) int64 {
	if standIns[compress.Compression(stored)] {
		return stored + standInOffset
	}
	return stored
}

// emptyPages reads a page of only NULLs, whose values some writers store as no bytes at all.
type emptyPages struct{ compress.Codec }

func (c emptyPages) Decode(dst, src []byte) []byte {
	if len(src) == 0 {
		return dst[:0]
	}
	return c.Codec.Decode(dst, src)
}

// hadoopLZ4 reads the codec LZ4. Hadoop puts both lengths before each block, and other writers store one bare block.
type hadoopLZ4 struct{ compress.Codec }

func (c hadoopLZ4) Decode(dst, src []byte) []byte {
	const lengthsSize = 8
	done, rest := 0, src
	for len(rest) > lengthsSize {
		plain, packed := int64(binary.BigEndian.Uint32(rest)), int64(binary.BigEndian.Uint32(rest[4:]))
		if plain > int64(len(dst)-done) || packed > int64(len(rest)-lengthsSize) {
			break
		}
		block, err := compress.Decode(c.Codec, dst[done:][:plain], rest[lengthsSize:][:packed])
		if err != nil || int64(len(block)) != plain {
			break
		}
		done, rest = done+len(block), rest[lengthsSize+packed:]
	}
	if len(rest) == 0 {
		return dst[:done]
	}
	return c.Codec.Decode(dst, src)
}
