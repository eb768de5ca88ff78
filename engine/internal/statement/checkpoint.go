package statement

type checkpoint struct{}

func (checkpoint) command() string     { return "CHECKPOINT" }
func (checkpoint) access(*Conn) access { return noSnapshot }

func (c checkpoint) run(x *execution, _ *compiled) error {
	if x.ReadOnly {
		return x.CheckWritable(c.command())
	}
	if err := x.db.Forget(x.ctx); err != nil {
		return err
	}
	// The statement's own snapshot must not keep space from coming back.
	x.own.Rollback()
	return x.db.Checkpoint(x.ctx)
}
