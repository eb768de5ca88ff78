package server_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/server"
)

const (
	// brief is a timeout that a test waits out.
	brief = 100 * time.Millisecond
	// flood has more rows than any buffer holds.
	flood = "SELECT repeat('x', 1000) FROM generate_series(1, 1000000000000)"
)

func TestConnectionLimit(t *testing.T) {
	f := serve(t, server.Config{MaxConnections: 2}, "")
	f.dial() // A client counts once it has logged in.
	first := f.connect("")
	f.connect("")
	_, err := f.tryConnect("")
	requireState(t, "53300", err)
	require.NoError(t, first.Close(t.Context()))
	require.Eventually(t, func() bool { _, err := f.tryConnect(""); return err == nil }, patience, time.Millisecond)
}

func TestLoginTimeout(t *testing.T) {
	_, err := serve(t, server.Config{LoginTimeout: brief}, "").dial().socket.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
}

func TestMessageLimit(t *testing.T) {
	const limit = 1000
	f := serve(t, server.Config{MaxMessageBytes: limit}, shop)
	p := f.peer()
	p.run(fmt.Sprintf("%-*s", limit-1, "DELETE FROM orders WHERE id = 1"))
	p.send(&pgproto3.Query{String: fmt.Sprintf("%-*s", limit, "DELETE FROM orders")})
	p.requireFatal("54000")

	p = f.peer()
	p.send(&pgproto3.Query{String: "COPY orders (id) FROM STDIN"}, &pgproto3.CopyData{Data: []byte("10\n")})
	p.write("d\x7f\xff\xff\xff")
	p.requireFatal("54000")
	assert.Equal(t, 2, f.count("SELECT count(*) FROM orders"))

	p = f.dial()
	p.write("\x00\x10\x00\x00")
	p.requireFatal("54000")
}

func TestPreparedStatementsAreLimited(t *testing.T) {
	conn := serve(t, server.Config{MaxMessageBytes: 1000}, "").connect("")
	prepare := func(name string) error {
		_, err := conn.Prepare(t.Context(), name, "SELECT '"+strings.Repeat("x", 900)+"'")
		return err
	}
	for _, name := range []string{"a", "b", "c", "d"} {
		require.NoError(t, prepare(name))
	}
	requireState(t, "54000", prepare("e"))
	require.NoError(t, conn.Deallocate(t.Context(), "a"))
	assert.NoError(t, prepare("e"))
}

func TestStalledClientCannotHoldTheWriter(t *testing.T) {
	// Each takes the writer lock with this, in the same write as what follows, so that no pause of the test's own counts.
	remove := &pgproto3.Query{String: "BEGIN; DELETE FROM orders"}
	trickle := func(p *peer, bytes string) {
		go func() {
			for err := error(nil); err == nil; time.Sleep(brief / 10) {
				_, err = io.WriteString(p.socket, bytes)
			}
		}()
	}
	for name, stall := range map[string]func(*peer){
		"idle": func(p *peer) {
			p.send(remove)
			p.requireFatal("25P03")
		},
		"without Sync": func(p *peer) {
			p.send(&pgproto3.Parse{Query: "DELETE FROM orders"}, &pgproto3.Bind{}, &pgproto3.Execute{}, &pgproto3.Flush{})
			p.requireFatal("25P03")
		},
		"within a message": func(p *peer) {
			p.write("Q\x00\x00\x00\x15BEGIN READ WRITE\x00" + "Q\x00\x10\x00\x00")
			await[*pgproto3.ReadyForQuery](p)
			trickle(p, " ")
		},
		"sending only Sync": func(p *peer) {
			p.run(remove.String)
			trickle(p, "S\x00\x00\x00\x04")
		},
		"within COPY": func(p *peer) {
			p.send(&pgproto3.Query{String: "COPY orders (id) FROM STDIN"}, &pgproto3.CopyData{Data: []byte("10\n")})
			p.requireFatal("25P03")
		},
		"trickling COPY": func(p *peer) {
			p.send(&pgproto3.Query{String: "COPY orders (customer) FROM STDIN"})
			await[*pgproto3.CopyInResponse](p)
			trickle(p, "d\x00\x00\x00\x05x")
		},
		"not reading rows": func(p *peer) {
			p.send(remove, &pgproto3.Query{String: flood})
			await[*pgproto3.DataRow](p)
		},
		"not reading COPY": func(p *peer) {
			p.send(&pgproto3.Query{String: "DELETE FROM orders; COPY (" + flood + ") TO STDOUT"})
			await[*pgproto3.CopyData](p)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := serve(t, server.Config{IdleWriterTimeout: brief}, shop)
			stall(f.peer())
			f.write("INSERT INTO orders VALUES (4)")
			assert.Equal(t, 4, f.count("SELECT count(*) FROM orders"))
		})
	}
}

func TestStalledReaderHoldsNothing(t *testing.T) {
	f := serve(t, server.Config{IdleWriterTimeout: time.Hour}, shop)
	for i, sql := range []string{
		"BEGIN; SELECT * FROM totals", flood + ", totals", "UPDATE orders SET amount = 1 RETURNING repeat('x', 5000000)",
	} {
		p := f.peer()
		p.send(&pgproto3.Query{String: sql})
		await[*pgproto3.RowDescription](p)
		f.write(fmt.Sprintf("INSERT INTO orders VALUES (%d, 'cy'); REFRESH MATERIALIZED VIEW totals", 10+i))
	}
	assert.Equal(t, 3, f.count("SELECT orders FROM totals WHERE customer = 'cy'"))
}

func TestIdleTransactionTimeout(t *testing.T) {
	f := serve(t, server.Config{IdleTransactionTimeout: brief}, shop)
	outside, inside := f.connect(""), f.peer()
	execute(t, outside, "BEGIN; DELETE FROM orders WHERE id = 1; COMMIT")
	inside.run("BEGIN; SELECT * FROM totals")
	inside.requireFatal("25P03")
	assert.Equal(t, "2", text(t, outside, "SELECT count(*)::text FROM orders"), "it has been idle for longer, but holds nothing")
}

func TestClose(t *testing.T) {
	option, begun := withBegun()
	f := serve(t, server.Config{IdleWriterTimeout: time.Hour, LoginTimeout: time.Hour}, shop, option)
	silent, idle, copying, running, flooded := f.dial(), f.peer(), f.peer(), f.peer(), f.peer()
	idle.run("CREATE TEMP TABLE mine (n int)")
	copying.send(&pgproto3.Query{String: "DELETE FROM orders; COPY orders FROM STDIN"})
	await[*pgproto3.CopyInResponse](copying)
	flooded.send(&pgproto3.Query{String: flood})
	await[*pgproto3.DataRow](flooded)
	running.send(&pgproto3.Query{String: endless})
	<-begun

	require.NoError(t, f.Close())
	for _, p := range []*peer{silent, idle, copying, running, flooded} {
		_, err := io.Copy(io.Discard, p.socket)
		assert.NotErrorIs(t, err, os.ErrDeadlineExceeded, "the connection is still open")
	}
	f.write("INSERT INTO orders VALUES (4)")
	assert.Equal(t, 4, f.count("SELECT count(*) FROM orders"))
}

func TestShutdownLetsTransactionsFinish(t *testing.T) {
	f := serve(t, server.Config{IdleWriterTimeout: time.Hour}, shop)
	idle, writer, reader := f.peer(), f.peer(), f.peer()
	writer.run("BEGIN; DELETE FROM orders WHERE id = 1")
	reader.run("BEGIN")
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	result := make(chan error)
	go func() { result <- f.Shutdown(ctx) }()

	idle.requireFatal("57P01")
	writer.run("COMMIT")
	writer.requireFatal("57P01")
	giveUp()
	assert.ErrorIs(t, <-result, context.Canceled)
	assert.Equal(t, 2, f.count("SELECT count(*) FROM orders"))
}

func TestDatabaseClosedFirst(t *testing.T) {
	f := serve(t, server.Config{}, shop)
	p := f.peer()
	require.NoError(t, f.db.Close())
	p.send(&pgproto3.Query{String: "SELECT * FROM totals"})
	assert.Equal(t, "FATAL", await[*pgproto3.ErrorResponse](p).Severity)
	_, err := f.tryConnect("")
	assert.Error(t, err)
}
