package push

import (
	"context"
	"errors"
	"slices"

	"simmer/internal/terminal"
	"simmer/resources"
	"simmer/runner/plan"
	"simmer/tools/remote"
)

// installAgent leaves a host that has converged p to its own agent.
func (h *host) installAgent(ctx context.Context, p *plan.Plan) error {
	if h.push.Runner.Settings().DryRun {
		h.section.say("Would install the agent, and let the host's key open the node's secrets.")
		return nil
	}
	if ctx.Err() != nil {
		return errors.New("the push was interrupted before the agent was installed")
	}
	h.section.doing("installing the agent")
	// The run may have given the host signers, and this connection carries no plan.
	conn, client, err := h.connect(context.WithoutCancel(ctx), true)
	if err != nil {
		return err
	}
	defer conn.close()
	if err := h.shareSecrets(p, client.HostKey); err != nil {
		return err
	}
	setup := *h.push.Agent
	setup.Node = p.Node
	err = client.InstallAgent(setup)
	if errors.Is(err, remote.ErrLost) {
		return conn.failure("lost the connection while the agent was being installed", "Push again.")
	}
	if err != nil {
		return err
	}
	h.record.Agent = true
	h.section.say("The agent is running.")
	return nil
}

func (h *host) shareSecrets(p *plan.Plan, hostKey string) error {
	var foreign []string
	for _, s := range p.Secrets {
		if s.Length == 0 && (s.Format != "" || s.Ciphertext == "") {
			foreign = append(foreign, s.Name)
		}
	}
	if foreign != nil {
		h.section.console.Log.Warn(terminal.Safe("the agent needs its own keys or secret_command for " + terminal.List(foreign, 3)))
	}
	if !slices.ContainsFunc(p.Secrets, func(s plan.Secret) bool { return s.Ciphertext != "" && s.Format == "" }) {
		return nil
	}
	key, err := resources.ParsePublicKey(hostKey)
	if err != nil {
		return errors.New(`cannot install the agent: the host has no ed25519 or RSA key to open secrets with; run "ssh-keygen -A" there`)
	}
	h.record.Written, err = h.push.keyring.share(p.Secrets, key.Type+" "+key.Data, p.Node)
	for _, file := range h.record.Written {
		h.section.say("wrote " + file)
	}
	return err
}
