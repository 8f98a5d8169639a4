package push

import (
	"bufio"
	"bytes"
	_ "embed" // for the scripts
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"simmer/internal/process"
	"simmer/internal/value"
)

var (
	//go:embed become.sh
	becomeScript string
	//go:embed start.sh
	startScript string
	//go:embed confirm.sh
	confirmScript string
)

const (
	// marker starts each line in which the scripts speak. Others come from the account's shell, and are passed over.
	marker = "simmer-push: "
	// sudoPrompt tells sudo's request for a password from the rest of standard error.
	sudoPrompt = "[simmer-push-password]"
	// closeGrace is how long ssh has to end by itself.
	closeGrace = 2 * time.Second
)

// SSH says how to reach the hosts.
type SSH struct {
	Command        []string // the user's ssh, with any options
	ConnectTimeout time.Duration
	// Silence is how long a connection may carry nothing, not even answers to ssh's probes, before it counts as lost.
	Silence time.Duration
	// Interactive lets ssh ask questions on the terminal.
	Interactive  bool
	SudoPassword string
}

// remoteCommand returns the command line that runs a script as root. The account's own shell reads it, and
// may be csh or fish. So it is one line, and a script ends each command with ";" and has no "!" or backslash.
func (s SSH) remoteCommand(script string, args []string) string {
	oneLine := func(script string) string {
		var kept []string
		for line := range strings.Lines(script) {
			line = strings.TrimSpace(line)
			if line != "" && line[0] != '#' {
				kept = append(kept, line)
			}
		}
		return strings.Join(kept, " ")
	}
	prompt := ""
	if s.SudoPassword != "" {
		prompt = sudoPrompt
	}
	const name = "simmer-push" // each script's $0
	words := slices.Concat([]string{"exec", "sh", "-c", oneLine(becomeScript), name, prompt, oneLine(script), name}, args)
	for i, word := range words {
		words[i] = value.ShellQuote(word)
	}
	return strings.Join(words, " ")
}

// command returns the ssh for a host. ssh takes the first value of an option, so the user's own win.
func (s SSH) command(destination, remote string, options []string) *exec.Cmd {
	const probes = 8
	seconds := func(d time.Duration) int { return max(int(d.Seconds()), 1) }
	argv := slices.Concat(s.Command, options, []string{
		"-T", "-o", "RemoteCommand=none", "-o", "ClearAllForwardings=yes",
		"-o", fmt.Sprint("ConnectTimeout=", seconds(s.ConnectTimeout)),
		"-o", fmt.Sprint("ServerAliveInterval=", seconds(s.Silence/probes)), "-o", fmt.Sprint("ServerAliveCountMax=", probes),
	})
	// Ctrl-C must reach only simmer, which then stops the runs over their connections.
	if s.Interactive {
		argv = slices.Concat([]string{"-c", `trap "" INT; exec "$@"`, "sh"}, argv, []string{"--", destination, remote})
		return exec.Command("/bin/sh", argv...)
	}
	cmd := exec.Command(argv[0], append(argv[1:], "-o", "BatchMode=yes", "--", destination, remote)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// A connection is one ssh, with a script at its other end.
type connection struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr *errorOutput
	// patience is how long it may take to log in and become root, or 0 while a person may be answering ssh.
	patience time.Duration
	// kill ends ssh at once.
	kill func()
	// close ends ssh, and may be called again.
	close func()
}

// dial starts ssh. The caller must close the connection.
func (s SSH) dial(destination, script string, args []string, options ...string) (*connection, error) {
	cmd := s.command(destination, s.remoteCommand(script, args), options)
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c := &connection{cmd: cmd, in: in, out: bufio.NewReader(out), stderr: &errorOutput{password: s.SudoPassword, in: in}}
	// A master connection that ssh leaves behind may keep standard error open.
	cmd.Stderr, cmd.WaitDelay = c.stderr, 100*time.Millisecond
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot run ssh: %w", err)
	}
	if !s.Interactive {
		c.patience = 3 * max(s.ConnectTimeout, time.Second)
	}
	c.kill = func() {
		_ = cmd.Process.Kill()
		_ = out.Close() // the user's command may be a wrapper, whose ssh has the other end
	}
	c.close = sync.OnceFunc(func() {
		_ = in.Close()
		defer time.AfterFunc(closeGrace, c.kill).Stop()
		_ = cmd.Wait() // what it has printed says more than its status
	})
	return c, nil
}

// next returns the words of the scripts' next line. The first is "" if the connection has ended.
func (c *connection) next() (first string, rest []string) {
	for {
		line, err := c.out.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", nil
		}
		_, said, _ := strings.Cut(string(line), marker)
		if words := strings.Fields(said); len(words) > 0 {
			return words[0], words[1:]
		}
	}
}

// awaitRoot waits until the script runs as root, and returns what it says then.
func (c *connection) awaitRoot() ([]string, error) {
	if c.patience == 0 {
		return c.logIn()
	}
	limit := time.AfterFunc(c.patience, c.kill)
	said, err := c.logIn()
	if !limit.Stop() {
		what := fmt.Sprintf("the login has not got as far as root in %v", c.patience)
		return nil, c.failure(what, "See what the account's shell or sudo waits for, or raise --connect-timeout.")
	}
	return said, err
}

func (c *connection) logIn() ([]string, error) {
	if word, _ := c.next(); word != "connected" {
		c.close()
		if c.cmd.ProcessState.ExitCode() != 255 { // which ssh keeps for its own failures
			return nil, c.failure("cannot run a command on the host", "")
		}
		remedy := ""
		if said := c.stderr.String(); strings.Contains(said, "Host key verification failed") && !strings.Contains(said, "changed") {
			remedy = "Connect once with ssh, and check the host's key."
		}
		return nil, c.failure("cannot connect", remedy)
	}
	word, rest := c.next()
	if word == "root" {
		return rest, nil
	}
	c.close()
	switch {
	case c.stderr.prompts > 1:
		return nil, errors.New("cannot become root: sudo has refused the password")
	case c.stderr.password == "":
		return nil, c.failure("cannot become root", "If sudo wants a password, add --ask-sudo-password. Or log in as root.")
	}
	return nil, c.failure("cannot become root", "")
}

// failure closes the connection, and returns an error with what ssh and the host have complained of.
func (c *connection) failure(what, remedy string) error {
	c.close()
	if said := c.stderr.String(); said != "" {
		what += ": " + said
	}
	return errors.New(strings.TrimSpace(what + "\n" + remedy))
}

// errorOutput keeps ssh's standard error, and answers sudo's prompt there. It may be read once ssh has ended.
type errorOutput struct {
	password string
	in       io.WriteCloser

	tail    process.Tail
	recent  []byte // enough to find a prompt that comes in pieces
	prompts int
}

func (e *errorOutput) Write(p []byte) (int, error) {
	e.tail.Add(p)
	e.recent = append(e.recent, p...)
	_, after, asked := bytes.Cut(e.recent, []byte(sudoPrompt))
	if !asked || e.password == "" {
		e.recent = e.recent[max(0, len(e.recent)-len(sudoPrompt)):]
		return len(p), nil
	}
	e.recent = after
	e.prompts++
	if e.prompts == 1 {
		_, _ = io.WriteString(e.in, e.password+"\n") // if ssh has gone, its output ends too
	} else {
		_ = e.in.Close() // more tries could lock the account
	}
	return len(p), nil
}

func (e *errorOutput) String() string {
	return strings.TrimSpace(strings.NewReplacer(sudoPrompt, "", "\r", "").Replace(e.tail.String()))
}
