package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
	"time"

	"golang.org/x/term"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/runner/fetch"
	"simmer/tools/push"
	"simmer/tools/remote"
)

type pushOptions struct {
	ExitCodes exitCodes
	Pause     forceOption

	Parallel    int `flag:"parallel" default:"10" help:"work on at most {N} hosts at once"`
	MaxFailures int `flag:"max-failures" help:"once {N} hosts have failed, send no more plans (default: no limit)"`

	SSH             string        `flag:"ssh" is:"machine" default:"ssh" help:"the ssh {COMMAND}, with any options of your own"`
	ConnectTimeout  time.Duration `flag:"connect-timeout" default:"20s" help:"how long a host may take to answer"`
	AskSudoPassword bool          `flag:"ask-sudo-password" is:"flag-only" help:"ask once for the password that sudo wants on the hosts, or read it from standard input"`
	RemoteDir       string        `flag:"remote-dir" is:"machine" default:"/opt/simmer" help:"keep simmer in this {DIR} of each host"`
	Binaries        string        `flag:"binaries" is:"path machine" help:"the {DIR} that has simmer for other platforms, under names such as simmer-linux-arm64"`

	ConfirmWithin time.Duration `flag:"confirm-within" is:"machine" default:"1m0s" help:"how long a host waits for a new connection after a change to sshd or a firewall, before it reverts; 0 never reverts"`
	AllowUnsigned bool          `flag:"allow-unsigned" is:"flag-only" help:"push even to a host whose config file names signers"`

	InstallAgent bool   `flag:"install-agent" is:"flag-only" help:"then install and start the agent, and let the host's key open the node's secrets"`
	AgentRepo    string `flag:"agent-repo" is:"machine" help:"the {URL} from which the new agent fetches the repo"`
	AgentSigners string `flag:"agent-signers" is:"path machine" help:"have the new agent refuse what no key in this allowed_signers {FILE} has signed"`
}

func pushCommand() command {
	return command{
		use:   "push [NODE=]HOST...",
		group: groupRun,
		short: "Converge other machines over ssh",
		long: "Converges machines that have only sshd, with your own ssh and, unless you log in as root, with sudo. " +
			"It copies simmer to each once, compiles here with that host's facts, and sends only its plan and its secrets.\n\n" +
			"A run that changes sshd or a firewall is taken back by the host, unless a new connection gets in. " +
			"This machine's config file is read only if --config names it.",
		example: "simmer push --repo site --dry-run web1 web2\nsimmer push --repo site web3=admin@203.0.113.7\n" +
			"simmer push --repo site --install-agent --agent-repo https://git.example.com/site.git web1",
		least: 1, most: many,
		takes:     fetching + opening + "classify enc compile secret-command select keep-going prune by-hand dry-run lock-wait",
		options:   pushOptions{},
		refuses:   "node",
		refusal:   "each host is a node of its own, so push does not take %s; write a host as NODE=HOST",
		reads:     readsNewestRepo,
		forOthers: true,
		run:       runPush,
	}
}

func runPush(c *call) error {
	o := optionsOf[pushOptions](c)
	switch {
	case o.Parallel == 0:
		return errors.New("--parallel must be 1 or more")
	case !path.IsAbs(o.RemoteDir) || path.Clean(o.RemoteDir) == "/":
		return errors.New("--remote-dir must be the absolute path of a folder for simmer alone, such as /opt/simmer")
	}
	agent, err := o.agentSetup(c)
	if err != nil {
		return err
	}
	ssh, err := o.ssh(c)
	if err != nil {
		return err
	}
	p := &push.Push{
		Runner: c.runner, Job: *c.job(), Keys: vaultOf(c).Keys, Console: c.console, SSH: ssh,
		Parallel: o.Parallel, MaxFailures: o.MaxFailures, ConfirmWithin: o.ConfirmWithin,
		RemoteDir: path.Clean(o.RemoteDir), Binaries: o.Binaries,
		Force: o.Pause.Force, AllowUnsigned: o.AllowUnsigned, Agent: agent,
	}
	soft, hard, release := c.interrupts()
	defer release()
	summary, err := p.Run(soft, hard, c.args)
	if err == nil && c.console.JSON {
		err = c.console.Document(summary)
	}
	if err != nil {
		return err
	}
	return exitStatus(summary.ExitCode(o.ExitCodes.Detailed))
}

func (o pushOptions) ssh(c *call) (s push.SSH, err error) {
	s.Command, err = providers.Words(value.String(o.SSH))
	if err != nil || len(s.Command) == 0 {
		return s, fmt.Errorf(`--ssh must be a command, such as "ssh -F config", and is %q`, o.SSH)
	}
	if _, err := exec.LookPath(s.Command[0]); err != nil {
		return s, fmt.Errorf("push needs OpenSSH's client: %w", err)
	}
	atTerminal := term.IsTerminal(int(os.Stdin.Fd()))
	s.Interactive = atTerminal && min(len(c.args), o.Parallel) == 1
	// A connection that a firewall has cut comes back after the revert, and brings the result.
	s.ConnectTimeout, s.Silence = o.ConnectTimeout, time.Minute+2*o.ConfirmWithin
	if !o.AskSudoPassword {
		return s, nil
	}
	var typed []byte
	if atTerminal {
		typed, err = ask(c.stderr, "Password for sudo")
	} else {
		typed, err = io.ReadAll(io.LimitReader(os.Stdin, 4096))
	}
	line, _, _ := strings.Cut(diag.Decode(typed), "\n")
	s.SudoPassword = strings.TrimSuffix(line, "\r")
	if err == nil && s.SudoPassword == "" {
		err = errors.New("the password for sudo is empty")
	}
	return s, err
}

// agentSetup returns nil without --install-agent.
func (o pushOptions) agentSetup(c *call) (*remote.AgentSetup, error) {
	switch {
	case !o.InstallAgent && (c.cmd.Flags().Changed("agent-repo") || c.cmd.Flags().Changed("agent-signers")):
		return nil, errors.New("--agent-repo and --agent-signers are for --install-agent; add that")
	case !o.InstallAgent:
		return nil, nil
	case !fetch.Plain(c.runner.Settings().Job.Repo):
		return nil, errors.New("--install-agent adds recipients to the repo's secrets; clone the repo, and name that with --repo")
	case o.AgentRepo == "":
		return nil, errors.New("the agent would have nothing to converge; say where it fetches the repo with --agent-repo")
	case c.job().RunList != nil || c.job().NodeFile != "" || c.job().Environment != "":
		return nil, errors.New("the agent would not have this run list, node file or environment; give the node a file in nodes/")
	case !strings.Contains(o.AgentRepo, ":") && !path.IsAbs(o.AgentRepo):
		return nil, errors.New("--agent-repo must be a URL, or an absolute path on the hosts")
	}
	// Opening a source checks its address and its signers, and fetches nothing.
	if _, err := fetch.Open(fetch.Spec{Repo: o.AgentRepo, Node: "node", Signers: o.AgentSigners}); err != nil {
		return nil, fmt.Errorf("the agent would refuse --agent-repo or --agent-signers: %w", err)
	}
	setup := &remote.AgentSetup{Repo: o.AgentRepo}
	if o.AgentSigners == "" {
		return setup, nil
	}
	data, err := os.ReadFile(o.AgentSigners)
	setup.Signers = diag.Decode(data)
	return setup, err
}
