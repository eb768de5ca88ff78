package txn

// Broken returns the failure of storage after which nothing more is committed, or nil.
func (m *Manager) Broken() error { return m.failure() }
