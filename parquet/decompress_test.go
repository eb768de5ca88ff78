package parquet

import (
	"encoding/binary"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func decompress(t *testing.T, stored compress.Compression, page []byte, size int) string {
	codec, err := compress.GetCodec(compress.Compression(standIn(int64(stored))))
	require.NoError(t, err)
	plain, err := compress.Decode(codec, make([]byte, size), page)
	require.NoError(t, err, stored)
	return string(plain)
}

func TestAPageOfNoBytes(t *testing.T) {
	c := compress.Codecs
	for _, stored := range []compress.Compression{c.Snappy, c.Gzip, c.Brotli, c.Zstd, c.Lz4, c.Lz4Raw} {
		assert.Empty(t, decompress(t, stored, nil, 0))
	}
}

func TestBothFramingsOfLZ4(t *testing.T) {
	const text, block = "some letters", "\xc0some letters" // A token for twelve literals.
	framed := append(binary.BigEndian.AppendUint64(nil, uint64(len(text))<<32|uint64(len(block))), block...)
	assert.Equal(t, text+text, decompress(t, compress.Codecs.Lz4, append(framed, framed...), 2*len(text)))
	assert.Equal(t, text, decompress(t, compress.Codecs.Lz4, []byte(block), len(text)))
}
