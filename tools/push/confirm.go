package push

import (
	"context"
	"crypto/rand"
	"path"
	"sync"
	"time"

	"simmer/tools/remote"
)

// A confirmer shows a host that new connections still get in and become root.
type confirmer struct {
	host         *host
	confirmation remote.Confirmation

	ctx    context.Context //nolint:containedctx // start is a callback that gets none
	cancel func()
	trying sync.WaitGroup

	confirmed bool
	refusal   error // why the last try that ended by itself has failed
}

func newConfirmer(ctx context.Context, h *host) *confirmer {
	c := &confirmer{host: h}
	c.confirmation = remote.Confirmation{Path: path.Join(h.push.RemoteDir, "run-"+rand.Text()), Within: h.push.ConfirmWithin}
	c.ctx, c.cancel = context.WithCancel(ctx)
	return c
}

// start tries in the background, until the host's time is up.
func (c *confirmer) start() {
	c.host.section.doing("confirming")
	c.trying.Wait()
	c.trying.Go(func() {
		ctx, cancel := context.WithTimeout(c.ctx, c.confirmation.Within)
		defer cancel()
		// The first pause lets sshd take up a reload. They grow, since many failed logins may get this machine banned.
		for pause := min(2*time.Second, c.confirmation.Within/4); ; pause = min(2*pause, 8*time.Second) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			err := c.try(ctx)
			c.confirmed = err == nil
			if err == nil || ctx.Err() == nil {
				c.refusal = err
			}
			if err == nil {
				return
			}
		}
	})
}

func (c *confirmer) try(ctx context.Context) error {
	names := []string{c.confirmation.Path, c.confirmation.Path + remote.Confirmed}
	// A master connection would get in whatever has changed. Unlike an -o, -S beats the user's own options.
	conn, err := c.host.push.SSH.dial(c.host.target.destination, confirmScript, names, "-S", "none")
	if err != nil {
		return err
	}
	defer conn.close()
	defer context.AfterFunc(ctx, conn.kill)()
	if _, err := conn.awaitRoot(); err != nil {
		return err
	}
	if word, _ := conn.next(); word != "confirmed" {
		return conn.failure("the host no longer waits", "")
	}
	return nil
}

// end stops trying. If the run's connection is lost, the host may still be waiting, so it lets the tries finish.
func (c *confirmer) end(lost bool) (confirmed bool, refusal error) {
	if lost {
		c.trying.Wait()
	}
	c.cancel()
	c.trying.Wait()
	return c.confirmed, c.refusal
}
