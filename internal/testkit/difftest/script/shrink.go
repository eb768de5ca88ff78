package script

import "slices"

// Shrink returns a smaller script for which fails still holds, calling it at
// most attempts times. Many candidates are not valid SQL; fails must reject those.
func Shrink(s Script, attempts int, fails func(Script) bool) Script {
	k := shrinker{best: s, attempts: attempts, fails: fails}
	for {
		before := k.best.String()
		k.dropSteps()
		k.resetSettings()
		k.simplifyStatements()
		if k.best.String() == before {
			break
		}
	}
	k.clearFlags()
	return k.best
}

type shrinker struct {
	best     Script
	attempts int
	fails    func(Script) bool
}

// try keeps the edit if the script still fails with it.
func (k *shrinker) try(edit func(*Script)) bool {
	candidate := Script{k.best.Settings, slices.Clone(k.best.Steps)}
	edit(&candidate)
	if k.attempts <= 0 || candidate.String() == k.best.String() {
		return false
	}
	k.attempts--
	if !k.fails(candidate) {
		return false
	}
	k.best = candidate
	return true
}

func (k *shrinker) dropSteps() {
	for _, size := range []int{8, 4, 2, 1} {
		for end := len(k.best.Steps); end >= size; {
			if k.try(func(s *Script) { s.Steps = slices.Delete(s.Steps, end-size, end) }) || size > 2 {
				end -= size
			} else {
				end--
			}
		}
	}
}

func (k *shrinker) resetSettings() {
	k.try(func(s *Script) { s.Settings = Settings{} })
	k.try(func(s *Script) { s.Settings.ChunkRows = 0 })
	k.try(func(s *Script) { s.Settings.PageRows = 0 })
	k.try(func(s *Script) { s.Settings.MemoryLimit = 0 })
	k.try(func(s *Script) { s.Settings.WorkMem = 0 })
}

// simplifyStatements goes backwards, so that readers shrink before what they read.
func (k *shrinker) simplifyStatements() {
	for i := len(k.best.Steps) - 1; i >= 0; i-- {
		for n := 0; n < len(regions(k.best.Steps[i].SQL)); {
			if !k.simplifyRegion(i, n) {
				n++
			}
		}
	}
}

func (k *shrinker) simplifyRegion(step, n int) bool {
	for sql := range simplifications(k.best.Steps[step].SQL, n) {
		if k.try(func(s *Script) { s.Steps[step].SQL = sql }) {
			return true
		}
	}
	return false
}

func (k *shrinker) clearFlags() {
	k.attempts = 3 * len(k.best.Steps)
	for i := range k.best.Steps {
		k.try(func(s *Script) { s.Steps[i].Through = "" })
		k.try(func(s *Script) { s.Steps[i].MayFail = false })
		k.try(func(s *Script) { s.Steps[i].Checked, s.Steps[i].Unchecked = false, false })
	}
}
