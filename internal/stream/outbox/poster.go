package outbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/stream/webhook"
	"example.com/jobstages/internal/words"
)

// staleAlert is the age at which an alert is no news to a person.
const staleAlert = 24 * time.Hour

// Poster sends a folder's new alerts to a webhook, in the background. It works in the process that holds the
// claim, so that the address need not be in the graph.
type Poster struct {
	claim   *Claim
	hook    *webhook.Hook
	zone    *time.Location
	warn    func(string)
	courier courier
	cancel  func()
	posted  atomic.Pointer[published]
	// taken counts the alerts that the hook has taken, and failure is why it has not taken the next.
	taken   atomic.Int64
	failure atomic.Pointer[error]
}

// NewPoster has a hook get the alerts that are written from now on, and those that an earlier run has left unsent.
func (c *Claim) NewPoster(ctx context.Context, hook *webhook.Hook, warn func(string)) (*Poster, error) {
	if err := startPublishing(ctx, c.folder.postedFile(), "webhook", alertsOf(c.printed)); err != nil {
		return nil, err
	}
	posted, err := readJSON[published](ctx, c.folder.postedFile())
	zone, zoneErr := spec.LoadZone(c.shared.params.Spec.Layout)
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // The final flush has alerts too.
	p := &Poster{claim: c, hook: hook, zone: zone, warn: warn, cancel: cancel}
	p.posted.Store(&posted)
	p.courier = courier{send: func(s Status) error { return p.post(ctx, s) }, pace: c.folder.pace()}
	return p, errors.Join(err, zoneErr)
}

func alertsOf(all Sizes) Sizes { return Sizes{spec.EmitAlerts.String(): all[spec.EmitAlerts.String()]} }

// Update has the alerts of a status sent.
func (p *Poster) Update(s Status) { p.courier.post(s) }

// Close waits for the alerts of the last status, for as long as the hook takes some. It fails if any are left.
func (p *Poster) Close(last Status) error {
	isDone := func() bool { return alertsOf(last.Tables).filesBeyond(p.posted.Load().Tables) == 0 }
	for taken, since := p.taken.Load(), time.Now(); !isDone() && time.Since(since) < publishTimeout; time.Sleep(localPace) {
		p.Update(last)
		if now := p.taken.Load(); now != taken {
			taken, since = now, time.Now()
		}
	}
	p.cancel()
	p.courier.close()
	if isDone() {
		return nil
	}
	cause := errors.New("it does not answer")
	if failure := p.failure.Load(); failure != nil {
		cause = *failure
	}
	return fmt.Errorf("%s has all rows, but some alerts could not be posted to the webhook: %w; the next start sends them", p.claim.folder, cause)
}

// post records each file once its alerts are sent, so a kill can only have some sent again.
func (p *Poster) post(ctx context.Context, s Status) error {
	folder, name := p.claim.folder, spec.EmitAlerts.String()
	for before := p.posted.Load(); before.Tables[name].Files < s.Tables[name].Files; before = p.posted.Load() {
		next := Sizes{name: {Files: before.Tables[name].Files + 1}}
		sent, err := folder.sendNew(ctx, before.Tables, next, func(rows []row, lines []byte) error { return p.postAll(ctx, s, rows, lines) })
		now := &published{before.Topic, sent}
		if err == nil {
			err = folder.checkOwner(ctx, p.claim.owner.Run)
		}
		if err == nil {
			err = writeJSON(ctx, folder.postedFile(), now)
		}
		if err != nil {
			if ctx.Err() == nil {
				p.fail(err)
			}
			return err
		}
		p.posted.Store(now)
	}
	return nil
}

func (p *Poster) postAll(ctx context.Context, s Status, rows []row, lines []byte) error {
	for line := range bytes.Lines(lines) {
		r := rows[0]
		rows = rows[1:]
		dated := s.Dated || isDated(r.span)
		if dated && time.Since(time.UnixMicro(int64(r.span.Last))) > staleAlert {
			continue
		}
		text, _ := json.Marshal(p.sentence(r, words.TermsFor(s.BatchLog), words.Clock{Dated: dated, Zone: p.zone})) // A string always marshals.
		body := fmt.Appendf(nil, `%s,"text":%s}`, bytes.TrimSuffix(bytes.TrimSpace(line), []byte("}")), text)
		if err := p.hook.Post(ctx, body, p.fail); err != nil {
			return err
		}
		p.taken.Add(1)
		if p.failure.Swap(nil) != nil {
			p.warn("the webhook can be reached again")
		}
	}
	return nil
}

// fail warns when an outage starts.
func (p *Poster) fail(err error) {
	if p.failure.Swap(&err) == nil {
		p.warn(fmt.Sprintf("cannot post to the webhook: %v; the alerts wait in the folder", err))
	}
}

// chatText keeps a user's text from calling anybody, or from making a link, in Slack and in Mattermost.
var chatText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'", "@", "@\u200b")

func (p *Poster) sentence(r row, terms words.Terms, clock words.Clock) string {
	quote := func(name string) string { return "`" + chatText.Replace(words.Name(name)) + "`" }
	text := words.Capital(terms.Job) + " " + quote(r.job)
	for i, column := range p.claim.shared.params.Spec.By {
		text += fmt.Sprintf(" (%s %s)", chatText.Replace(column), quote(r.by[i]))
	}
	text += fmt.Sprintf(" has %s in one %s", words.Count(r.span.Count, terms.Submit), terms.Stage)
	if length := (r.span.Last - r.span.First + 1e6 - 1) / 1e6 * 1e6; length > 0 {
		text += ", within " + words.Duration(length)
	}
	text += ", from " + clock.Instant(r.span.First)
	if r.rule != "" {
		text += " (rule " + r.rule + ")"
	}
	return text + "."
}
