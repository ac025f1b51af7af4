package pipeline

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/slurm"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
)

// askSlurm puts Slurm's answer into a file that the workers can read, and makes that the input. remove is never nil.
func (c Config) askSlurm(ctx context.Context, s *spec.Spec, output string) (warnings []fault.Message, remove func(), err error) {
	remove = func() {}
	switch {
	case s.KeepRepeats:
		return nil, remove, fault.Configf("{slurm} gives several records of a job, so {dedup} must stay on")
	case !c.runner().Waits():
		return nil, remove, fault.Configf("{slurm} needs a run that is waited for")
	}
	if err := slurm.Check(); err != nil {
		return nil, remove, err
	}
	now := time.Now()
	if s.FromKind == 0 {
		s.From, s.FromKind = datatypes.Micros(now.Add(-slurm.History).Unix()*1e6), datatypes.AsDate
	}
	if err := s.CheckRangeOnDates(); err != nil {
		return nil, remove, fault.Errorf("Slurm %w", err)
	}

	dir := store.Beside(output, "slurm-"+rand.Text())
	if c.runner().Can().InProcess {
		dir, err = os.MkdirTemp("", "jobstages-")
	} else {
		err = store.MakeFolder(dir)
	}
	if err != nil {
		return nil, remove, err
	}
	remove = func() { _ = store.RemoveFolder(context.WithoutCancel(ctx), dir) } // No other run has its name.
	s.TaskInputs = []string{store.Join(dir, "sacct.txt")}
	s.Typed.TaskInputs = s.TaskInputs

	var asker slurm.Asker
	var askErr error
	err = store.Write(ctx, store.Output{Path: s.TaskInputs[0], WriteTo: func(w io.Writer) error {
		if _, err := io.WriteString(w, slurm.Header); err != nil {
			return err
		}
		askErr = asker.Ask(ctx, w, time.UnixMicro(int64(s.From)), now)
		return askErr
	}})
	if askErr != nil {
		return nil, remove, askErr
	}
	if warning := asker.Hidden(ctx); warning != "" {
		warnings = append(warnings, fault.Messagef("%s", warning))
	}
	return warnings, remove, err
}
