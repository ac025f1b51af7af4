package outbox

import (
	"context"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"

	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/sdk/fault"
)

// shared is what all copies of the writer in one process have in common with each other, and with the
// launcher if that is there too. A runner may keep several copies, and use any for the next bundle.
type shared struct {
	once   sync.Once
	params Params
	// dir tells a local folder from a copy of it, which may lack rows that the tables take for written.
	dir    fs.FileInfo
	tables tables
	// state stands in for Beam's between two bundles of a job with no checkpoints.
	state atomic.Pointer[writerState]

	// latest is the status as the launcher learns it if launcherIsHere, whatever becomes of the file.
	latest         atomic.Pointer[Status]
	launcherIsHere atomic.Bool
	statusFile     courier
	statusWarning  sync.Once
	// publisher is nil without a topic.
	publisher *publisher

	mu sync.Mutex
	// warnings holds those from the background that no status has yet.
	warnings []string
}

func sharedOf(p Params) *shared {
	s := launcher.Local[shared](p.Link)
	s.once.Do(func() { s.init(p) })
	return s
}

func (s *shared) init(p Params) {
	s.params = p
	s.dir, _ = os.Stat(p.Spec.Output) // A bucket has none.
	s.tables = tables{folder: p.folder(), settings: settingsOf(p.Spec)}
	s.statusFile = courier{send: s.writeStatus, pace: p.folder().pace()}
	if p.Spec.PublishTo.Name != "" {
		s.publisher = newPublisher(p, s.warnf)
	}
}

// checkOwner is [Folder.checkOwner] that also notices a copy in the folder's place.
func (s *shared) checkOwner(ctx context.Context) error {
	if now, err := os.Stat(s.params.Spec.Output); err == nil && s.dir != nil && !os.SameFile(s.dir, now) {
		return s.params.folder().lost()
	}
	return s.params.folder().checkOwner(ctx, s.params.Link.Run)
}

// post passes a status on, and waits only if it is the final one. A failure to write it is a warning, unless
// the folder is lost, or the launcher could never learn that the job has finished.
func (s *shared) post(status Status) error {
	if s.publisher != nil {
		status.Unpublished = s.publisher.update(status)
	}
	s.statusFile.post(status)
	if status.Finished {
		s.statusFile.flush()
		status.warn(time.Now().UTC(), s.takeWarnings()...)
	}
	s.latest.Store(&status)
	if err := s.statusFile.lastError(); isFinal(err) || status.Finished && !s.launcherIsHere.Load() {
		return err
	}
	return nil
}

func (s *shared) writeStatus(status Status) error {
	ctx := context.Background() // The write outlives the bundle.
	err := s.params.folder().writeStatus(ctx, status)
	if err != nil && !isFinal(err) {
		s.statusWarning.Do(func() {
			s.warnf("%v; the job goes on, but that file may be out of date", err)
			log.Warn(ctx, err) // A detached job has only its runner's log left.
		})
	}
	return err
}

func (s *shared) warnf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = append(s.warnings, fault.Messagef(format, args...).AsFlags())
}

func (s *shared) takeWarnings() (warnings []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	warnings, s.warnings = s.warnings, nil
	return warnings
}

// close ends the work in the background.
func (s *shared) close() {
	s.statusFile.close()
	if s.publisher != nil {
		s.publisher.close()
	}
}
