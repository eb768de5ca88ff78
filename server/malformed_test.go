package server_test

import (
	"context"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/server"
)

// noErrors fails a test if the server logs an error, as it does for a panic.
type noErrors struct{ t *testing.T }

func (h noErrors) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }
func (h noErrors) WithAttrs([]slog.Attr) slog.Handler               { return h }
func (h noErrors) WithGroup(string) slog.Handler                    { return h }

func (h noErrors) Handle(_ context.Context, record slog.Record) error {
	h.t.Error(record.Message)
	record.Attrs(func(attribute slog.Attr) bool { h.t.Log(attribute); return true })
	return nil
}

func TestMalformedMessages(t *testing.T) {
	f := serve(t, server.Config{Logger: slog.New(noErrors{t})}, shop)
	for bytes, code := range map[string]string{
		"\x00\x00\x00\x00":                     "08P01",
		"\xff\xff\xff\xff":                     "08P01",
		"\x00\x00\x00\x06ab":                   "08P01",
		"\x00\x00\x00\x08\x00\x02\x00\x00":     "0A000",
		"\x00\x00\x00\x0c\x00\x03\x00\x00user": "08P01",
		"GET / HTTP/1.1\r\n\r\n":               "54000",
	} {
		p := f.dial()
		p.write(bytes)
		p.requireFatal(code)
	}
	for _, bytes := range []string{"?\x00\x00\x00\x04", "Q\x00\x00\x00\x03", "Q\x80\x00\x00\x00"} {
		p := f.peer()
		p.write(bytes)
		p.requireFatal("08P01")
	}
	// The next message can be found after these, so the connection goes on.
	p := f.peer()
	for _, kind := range "PBDEC" {
		p.write(string(kind) + "\x00\x00\x00\x05x" + "S\x00\x00\x00\x04")
		assert.Equal(t, "08P01", await[*pgproto3.ErrorResponse](p).Code)
		await[*pgproto3.ReadyForQuery](p)
	}
	p.run("SELECT 1")
}

// TestDamagedConversations changes bytes in the bodies of testdata/messages, or cuts those short.
func TestDamagedConversations(t *testing.T) {
	file, err := os.ReadFile("testdata/messages")
	require.NoError(t, err)
	f := serve(t, server.Config{Logger: slog.New(noErrors{t})}, shop)
	random := rand.New(rand.NewPCG(1, 2))
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(file)), "\n\n") {
		var stream []byte
		for round := range 20 {
			for _, message := range parseParagraph(t, paragraph) {
				encoded, err := message.Encode(nil)
				require.NoError(t, err)
				if round > 0 && random.IntN(4) == 0 {
					encoded = damage(random, encoded)
				}
				stream = append(stream, encoded...)
			}
		}
		p := f.peer()
		go func() {
			_, _ = p.socket.Write(stream) // The server may hang up first.
			_ = p.socket.(*net.TCPConn).CloseWrite()
		}()
		answers, err := io.ReadAll(p.socket)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded, paragraph)
		assert.NotContains(t, string(answers), "CXX000\x00", paragraph)
	}
	assert.Equal(t, "35.00", text(t, f.connect(""), "SELECT max(spent)::text FROM totals"))
}

func damage(random *rand.Rand, message []byte) []byte {
	const header = 5
	if len(message) == header {
		return message
	}
	at := header + random.IntN(len(message)-header)
	if random.IntN(3) > 0 {
		message[at] = []byte{0, 1, 0x7f, 0x80, 0xff}[random.IntN(5)]
		return message
	}
	message[3], message[4] = byte((at-1)>>8), byte(at-1)
	return message[:at]
}

// A stack that overflows cannot be recovered from.
func TestDeepNestingIsAnError(t *testing.T) {
	const depth = 1_000_000
	conn := serve(t, server.Config{}, "").connect("")
	for _, sql := range []string{
		"SELECT " + strings.Repeat("(", depth) + "1" + strings.Repeat(")", depth),
		"SELECT 1" + strings.Repeat("+1", depth/4),
		"SELECT '" + strings.Repeat("[", depth) + "'::jsonb",
	} {
		_, err := conn.Exec(t.Context(), sql)
		requireState(t, "54001", err)
	}
}

func TestPanicInTheApplicationsFunction(t *testing.T) {
	f := serve(t, server.Config{}, shop, engine.WithVolatileFunction("explode", func() int { panic("boom") }))
	conn := f.connect("")
	_, err := conn.Exec(t.Context(), "DELETE FROM orders; SELECT explode()")
	assert.ErrorContains(t, err, "boom")
	f.write("INSERT INTO orders VALUES (4)")
	assert.Equal(t, "4", text(t, conn, "SELECT count(*)::text FROM orders"))
}
