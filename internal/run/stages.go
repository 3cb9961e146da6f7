package run

// Stages shows one meter after another, for work that reports how far it is in a named stage.
type Stages struct {
	Meter func(title string, total int64) (add func(int64), finish func())

	stage  string
	done   int64
	add    func(int64)
	finish func()
}

// Show moves the stage's meter, after taking away that of the stage before.
func (s *Stages) Show(stage string, done, total int64) {
	if stage != s.stage {
		s.Finish()
		s.stage = stage
		s.add, s.finish = s.Meter(stage, total)
	}
	s.add(done - s.done)
	s.done = done
}

// Finish takes away the meter that is showing, if any.
func (s *Stages) Finish() {
	if s.finish != nil {
		s.finish()
	}
	*s = Stages{Meter: s.Meter}
}
