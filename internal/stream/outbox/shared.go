package outbox

import (
	"sync"
	"sync/atomic"

	"example.com/jobstages/internal/launcher"
)

// shared is what all copies of the writer in one process have in common with each other, and with the
// launcher if that is there too. A runner may keep several copies, and use any for the next bundle.
type shared struct {
	once   sync.Once
	tables tables
	status statusWriter
	// publisher is nil until a writer with a topic has been at work here.
	publisher atomic.Pointer[publisher]
	// launcherIsHere means that the launcher needs no file to learn the status.
	launcherIsHere atomic.Bool
	// state stands in for Beam's between two bundles of a job with no checkpoints.
	state atomic.Pointer[writerState]
}

func sharedOf(p Params) *shared {
	s := launcher.Local[shared](p.Link)
	s.once.Do(func() {
		s.tables.folder, s.tables.settings = p.folder(), settingsOf(p.Spec)
		s.status.folder = p.folder()
	})
	return s
}

// close ends the work in the background.
func (s *shared) close() {
	s.status.close()
	if p := s.publisher.Load(); p != nil {
		p.stop()
	}
}
