package files

// inOrder works on the pieces that next yields on several cores, and consumes the results in order.
// Only the calling goroutine calls next, so nothing touches the source after it returns.
func inOrder[P, R any](f *File, next func() (piece P, ok bool, err error), work func(P) R, consume func(P, R) error) error {
	type job struct {
		piece    P
		result   R
		panicked any
		finished chan struct{}
	}
	var jobs []*job
	defer func() {
		for _, j := range jobs {
			<-j.finished
		}
	}()
	var readErr error
	for more := true; ; {
		for more && len(jobs) <= max(f.Workers, 1) {
			j := &job{finished: make(chan struct{})}
			j.piece, more, readErr = next()
			if more {
				jobs = append(jobs, j)
				go func() {
					defer close(j.finished)
					defer func() { j.panicked = recover() }()
					j.result = work(j.piece)
				}()
			}
			if f.Workers <= 1 {
				break
			}
		}
		if len(jobs) == 0 {
			return readErr
		}
		j := jobs[0]
		jobs[0], jobs = nil, jobs[1:]
		<-j.finished
		if j.panicked != nil {
			panic(j.panicked)
		}
		if err := f.canceled(); err != nil {
			return err
		}
		if err := consume(j.piece, j.result); err != nil {
			return err
		}
	}
}
