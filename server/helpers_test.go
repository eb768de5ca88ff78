package server_test

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/testkit/pgtest"
	"github.com/deltaloom/deltaloom/server"
)

const (
	password = "sesame"
	// patience only ends a test that would otherwise hang.
	patience = time.Minute
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// fixture is a database in memory, served on a loopback port.
type fixture struct {
	*server.Server
	t  testing.TB
	db *engine.DB
}

func serve(t testing.TB, config server.Config, script string, options ...engine.Option) *fixture {
	t.Helper()
	db, err := engine.Open(engine.Memory, options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	_, err = db.Exec(t.Context(), script)
	require.NoError(t, err)
	if config.Address = "127.0.0.1:0"; config.Password == "" {
		config.Password = password
	}
	s, err := server.Listen(db, config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return &fixture{Server: s, t: t, db: db}
}

// dsn takes further keyword=value pairs, which override the usual ones.
func (f *fixture) dsn(more string) string {
	return fmt.Sprintf("host=127.0.0.1 port=%d user=deltaloom password=%s dbname=deltaloom sslmode=disable %s", f.Addr().(*net.TCPAddr).Port, password, more)
}

func (f *fixture) tryConnect(more string) (*pgx.Conn, error) {
	conn, err := pgx.Connect(f.t.Context(), f.dsn(more))
	if err == nil {
		f.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	}
	return conn, err
}

func (f *fixture) connect(more string) *pgx.Conn {
	f.t.Helper()
	conn, err := f.tryConnect(more)
	require.NoError(f.t, err)
	return conn
}

// count runs a query in the application itself.
func (f *fixture) count(sql string) int {
	f.t.Helper()
	n, err := engine.QueryRow[int](f.t.Context(), f.db, sql)
	require.NoError(f.t, err)
	return n
}

func execute(t testing.TB, conn *pgx.Conn, sql string, args ...any) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql, args...)
	require.NoError(t, err, sql)
}

func text(t testing.TB, conn *pgx.Conn, sql string, args ...any) (value string) {
	t.Helper()
	require.NoError(t, conn.QueryRow(t.Context(), sql, args...).Scan(&value), sql)
	return value
}

func requireState(t testing.TB, code string, err error) {
	t.Helper()
	var failure *pgconn.PgError
	require.ErrorAs(t, err, &failure)
	require.Equal(t, code, failure.Code, failure.Message)
}

// peer exchanges single messages with a server.
type peer struct {
	*pgproto3.Frontend
	t      testing.TB
	socket net.Conn
}

func peerOf(t testing.TB, socket net.Conn) *peer {
	require.NoError(t, socket.SetDeadline(time.Now().Add(patience)))
	return &peer{Frontend: pgproto3.NewFrontend(socket, socket), t: t, socket: socket}
}

// peer has logged in.
func (f *fixture) peer() *peer { return peerOf(f.t, f.connect("").PgConn().Conn()) }

// dial has sent nothing.
func (f *fixture) dial() *peer {
	socket, err := net.Dial("tcp", f.Addr().String())
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = socket.Close() })
	return peerOf(f.t, socket)
}

func (p *peer) send(messages ...pgproto3.FrontendMessage) {
	p.t.Helper()
	for _, message := range messages {
		p.Send(message)
	}
	require.NoError(p.t, p.Flush())
}

func (p *peer) write(bytes string) {
	p.t.Helper()
	_, err := p.socket.Write([]byte(bytes))
	require.NoError(p.t, err)
}

// await skips to the next message of a type, and allows no other error on the way.
func await[M pgproto3.BackendMessage](p *peer) M {
	p.t.Helper()
	for {
		message, err := p.Receive()
		require.NoError(p.t, err)
		if wanted, ok := message.(M); ok {
			return wanted
		}
		require.IsNotType(p.t, &pgproto3.ErrorResponse{}, message, "%+v", message)
	}
}

func (p *peer) run(sql string) {
	p.t.Helper()
	p.send(&pgproto3.Query{String: sql})
	await[*pgproto3.ReadyForQuery](p)
}

// requireFatal requires the next error to have a code, and the connection to end there.
func (p *peer) requireFatal(code string) {
	p.t.Helper()
	failure := await[*pgproto3.ErrorResponse](p)
	require.Equal(p.t, "FATAL "+code, failure.Severity+" "+failure.Code, failure.Message)
	_, err := p.Receive()
	require.Error(p.t, err)
}

const shop = `
	CREATE TABLE orders (id bigint PRIMARY KEY, customer text, amount numeric(10,2));
	CREATE DYNAMIC TABLE totals AS SELECT customer, count(*) AS orders, sum(amount) AS spent FROM orders GROUP BY customer;
	INSERT INTO orders VALUES (1, 'ann', 30), (2, 'bob', 12.50), (3, 'ann', 5);`

// endless calls begun(), and then runs until it is canceled.
const endless = "SELECT count(*) FROM generate_series(1, 1000000000000000) n WHERE n > 1 OR begun()"

// withBegun defines begun(), whose calls the channel reports.
func withBegun() (engine.Option, <-chan struct{}) {
	calls := make(chan struct{}, 1)
	return engine.WithVolatileFunction("begun", func() bool {
		select {
		case calls <- struct{}{}:
		default:
		}
		return true
	}), calls
}

// write is the application's, and waits for the writer lock.
func (f *fixture) write(sql string) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), patience)
	defer cancel()
	_, err := f.db.Exec(ctx, sql)
	require.NoError(f.t, err)
}
