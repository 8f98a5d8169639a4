package push

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"simmer/internal/buildinfo"
	"simmer/internal/diag"
	"simmer/runner/converge"
	"simmer/runner/plan"
	"simmer/tools/remote"
)

// A host is the push to one machine.
type host struct {
	push    *Push
	record  *Record
	section *section
	target  target
}

// run fills in the host's record, and shows it.
func (h *host) run(soft, hard context.Context) {
	err := h.converge(soft, hard)
	h.record.Status = Failed
	switch {
	case errors.As(err, new(stopError)):
		h.record.Status, h.record.Error = Skipped, err.Error()
	case err != nil:
		faults := diag.From(err)
		faults.HideCredentials()
		h.record.Error = faults.Error()
		h.section.console.Diagnostics(faults)
	case h.record.Result.OK():
		h.record.Status = OK
	}
}

func (h *host) converge(soft, hard context.Context) (err error) {
	began := time.Now()
	h.target, err = parseTarget(h.record.Host)
	if err != nil {
		return err
	}
	conn, client, err := h.connect(soft, h.push.AllowUnsigned)
	if err != nil {
		return err
	}
	defer conn.close()
	p, err := h.compile(soft, conn, client)
	if err != nil {
		return err
	}
	if err := h.push.stopped(soft); err != nil {
		return err
	}
	if err := h.follow(soft, hard, conn, client, p, began); err != nil {
		return err
	}
	if h.push.Agent == nil || !h.record.Result.OK() {
		return nil
	}
	conn.close()
	return h.installAgent(soft, p)
}

// givenNode returns the node's name if the command line tells it, and otherwise "".
func (h *host) givenNode() string {
	if h.target.node == "" && slices.Contains(h.push.nodes, h.target.hostname) {
		return h.target.hostname
	}
	return h.target.node
}

// connect starts "simmer receive" on the host, and greets it. The caller must close the connection.
func (h *host) connect(ctx context.Context, unsigned bool) (*connection, *remote.Client, error) {
	p := h.push
	args := slices.Concat([]string{p.RemoteDir}, remote.ServerArguments(p.Runner), []string{"--scratch=" + p.RemoteDir})
	if p.Force {
		args = append(args, "--force")
	}
	if unsigned {
		args = append(args, "--signers=")
	}
	conn, err := p.SSH.dial(h.target.destination, startScript, args)
	if err != nil {
		return nil, nil, err
	}
	defer context.AfterFunc(ctx, conn.kill)()
	client, err := h.greet(conn)
	if err != nil {
		conn.close()
		if ctx.Err() != nil {
			err = p.stopped(ctx)
		}
		return nil, nil, err
	}
	return conn, client, nil
}

func (h *host) greet(conn *connection) (*remote.Client, error) {
	p := h.push
	uname, err := conn.awaitRoot()
	if err != nil {
		return nil, err
	}
	if len(uname) != 2 {
		return nil, conn.failure("cannot tell the host's platform with uname", "")
	}
	binary, err := p.binaries.find(platformOf(uname[0], uname[1]))
	if err != nil {
		return nil, err
	}
	err = conn.startSimmer(binary, p.RemoteDir, func() {
		h.record.Copied = true
		h.section.doing("copying simmer")
	})
	if err != nil {
		h.record.Copied = false
		return nil, err
	}
	job := p.Job
	job.Node, job.Secrets, job.Origin.OwnRepo = h.givenNode(), p.keyring, false
	job.Print = func(pos diag.Pos, text string) { h.section.console.Log.Info(text, "at", pos.String()) }
	client, err := remote.Open(job, conn.out, conn.in)
	switch {
	case errors.Is(err, remote.ErrLost):
		return nil, conn.failure("simmer has not started on the host",
			"If its copy there is damaged, delete "+path.Join(p.RemoteDir, "simmer-"+binary.hash)+" and push again.")
	case err != nil:
		return nil, err
	case client.Version != buildinfo.Version():
		return nil, fmt.Errorf("%s is version %s, and this simmer is %s; use one version for both",
			binary.file.Name(), client.Version, buildinfo.Version())
	}
	h.record.Node = client.Node
	return client, nil
}

func (h *host) compile(ctx context.Context, conn *connection, client *remote.Client) (*plan.Plan, error) {
	h.section.doing("compiling")
	defer context.AfterFunc(ctx, conn.kill)() // the compile may be waiting for a fact
	p, warnings, err := client.Compile(ctx, h.push.Runner)
	h.section.console.Warnings(warnings)
	if ctx.Err() != nil {
		return nil, h.push.stopped(ctx)
	}
	if err != nil {
		return nil, err
	}
	// Otherwise a host could have any node's secrets, by taking its name.
	sent := slices.ContainsFunc(p.Secrets, func(s plan.Secret) bool { return s.Length == 0 })
	if sent && h.givenNode() == "" && !h.target.vouchesFor(client.Node) {
		return nil, fmt.Errorf("refusing to send the secrets of node %[1]s, since only the host itself says that it is that node; "+
			"if it is, write the host as %[1]s=%[2]s", client.Node, h.target.destination)
	}
	return p, nil
}

// follow sends the plan, and shows its run.
func (h *host) follow(soft, hard context.Context, conn *connection, client *remote.Client, p *plan.Plan, began time.Time) error {
	console := h.section.console
	view := console.StartRun(h.push.Runner.Settings().DryRun)
	o := remote.Options{Cause: "push", AllDiffs: console.Verbose, Events: func(e converge.Event) {
		if e.Kind == converge.Started {
			h.section.doing(fmt.Sprintf("%d/%d", min(e.Done+1, e.Total), e.Total))
		}
		view.Event(e)
	}}
	confirmer := newConfirmer(hard, h)
	if h.push.ConfirmWithin > 0 {
		o.Confirmation, o.Confirm = &confirmer.confirmation, confirmer.start
	}
	outcome, err := client.Converge(soft, hard, p, o)
	h.record.Outcome = outcome
	lost := errors.Is(err, remote.ErrLost)
	confirmed, refusal := confirmer.end(lost)
	view.End(outcome.Result, time.Since(began))
	if refusal != nil && !outcome.Confirmed {
		console.Log.Error("no new connection could be made", "last", refusal.Error())
	}
	h.section.showRevert(outcome.Reverted)
	if !lost {
		return err
	}
	h.record.Confirmed = confirmed
	remedy := `The run goes on to its end there, and "simmer history" on the host will have it.`
	if !confirmed && o.Confirmation != nil {
		remedy += " If it has changed sshd or a firewall, the host takes it back."
	}
	return conn.failure("lost the connection during the run", remedy)
}
