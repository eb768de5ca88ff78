package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func init() { sql.Register("deltaloom", sqlDriver{}) }

// OpenDB returns a pool of sessions of a database that is already open. Closing the pool leaves the database open.
func OpenDB(db *engine.DB) *sql.DB {
	return sql.OpenDB(&connector{db: db, release: func() error { return nil }})
}

// Engine returns the database behind a pool, for what database/sql has no calls
// for. The caller must not close it.
func Engine(pool *sql.DB) (*engine.DB, error) {
	if pool != nil {
		if d, ok := pool.Driver().(sqlDriver); ok && d.db != nil {
			return d.db, nil
		}
	}
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the pool was not opened by the Deltaloom driver")
}

// WithSession calls use with the session behind a connection, which it must
// neither keep nor close. If the connection has begun a transaction, what use
// does is part of that.
func WithSession(connection *sql.Conn, use func(*engine.Session) error) error {
	if connection == nil || use == nil {
		return sqlerr.New(sqlerr.NullValueNotAllowed, "the connection or the function is nil")
	}
	return connection.Raw(func(raw any) error {
		c, ok := raw.(*conn)
		if !ok {
			return sqlerr.New(sqlerr.InvalidParameterValue, "the connection was not opened by the Deltaloom driver")
		}
		return use(c.session)
	})
}

type sqlDriver struct {
	// db is set in the driver that a pool reports.
	db *engine.DB
}

func (sqlDriver) OpenConnector(name string) (driver.Connector, error) { return newConnector(name) }

// Open serves wrappers that know nothing of connectors. Each connection then holds the database open itself.
func (sqlDriver) Open(name string) (driver.Conn, error) {
	source, err := newConnector(name)
	if err != nil {
		return nil, err
	}
	c, err := source.connect()
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	c.owned = source
	return c, nil
}

type connector struct {
	db *engine.DB
	// settings are those that each session starts with, and that RESET returns to.
	settings []engine.SessionOption
	release  func() error
}

func newConnector(name string) (*connector, error) {
	source, err := parseDataSource(name)
	if err != nil {
		return nil, err
	}
	c := &connector{settings: source.settings}
	if c.db, c.release, err = acquire(source.dir, source.options); err != nil {
		return nil, err
	}
	// A mistake in the settings is reported by sql.Open.
	trial, err := c.connect()
	if err == nil {
		err = trial.Close()
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *connector) connect() (*conn, error) {
	session := c.db.Session(c.settings...)
	if len(c.settings) > 0 {
		// A session that could not start says why when it is used.
		if _, err := session.Setting("timezone"); err != nil {
			return nil, errors.Join(inDataSource(err), session.Close())
		}
	}
	return &conn{session: session, readsQuestionMarks: c.db.Dialect() == "mysql"}, nil
}

func (c *connector) Connect(context.Context) (driver.Conn, error) { return c.connect() }
func (c *connector) Driver() driver.Driver                        { return sqlDriver{c.db} }
func (c *connector) Close() error                                 { return c.release() }
