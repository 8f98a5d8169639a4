package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"simmer/internal/process"
	"simmer/internal/value"
)

const standardPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

type (
	// A Process is a Command with everything looked up, as the seam receives it.
	Process = process.Process
	// Stream says which of a command's outputs some bytes came from.
	Stream = process.Stream
)

// The streams.
const (
	Stdout = process.Stdout
	Stderr = process.Stderr
)

// A prepared is a Command that is ready to start.
type prepared struct {
	*Process
	program string // Path, unless a shell stands in between
}

// A Command is a program to run, in the way that package process describes.
type Command struct {
	Argv []string // the program is looked up in the command's own PATH
	Dir  string
	// Env is applied in order to simmer's own environment: "NAME=value" sets a
	// variable, and a bare "NAME" unsets it.
	Env          []string
	User, Group  string // names or ids; a User brings its HOME, USER, LOGNAME and groups
	Umask        *uint32
	Stdin        string
	Login        bool // start from a login's environment, not simmer's
	StandardPath bool // add the standard bin and sbin folders to PATH
}

// Shell returns the arguments that have /bin/sh run text.
func Shell(text string) []string { return []string{"/bin/sh", "-c", text} }

// String returns the command as a person would type it.
func (c Command) String() string {
	if len(c.Argv) == 3 && c.Argv[0] == "/bin/sh" && c.Argv[1] == "-c" {
		return strings.TrimSpace(c.Argv[2])
	}
	words := make([]string, len(c.Argv))
	for i, arg := range c.Argv {
		words[i] = value.ShellQuote(arg)
	}
	return strings.Join(words, " ")
}

// Output is what a query gave.
type Output struct {
	Exit    int // minus the signal's number, if one ended it
	Stdout  string
	Stderr  string // the last of it
	command Command
}

// Err returns a *CommandError unless the query exited with status 0.
func (o Output) Err() error {
	if o.Exit == 0 {
		return nil
	}
	return &CommandError{Command: o.command.String(), Exit: o.Exit, Output: o.Stderr}
}

// Query runs a command that only reads; it runs in dry runs too. A status other
// than 0 is no error here: see Output.Err. A missing program, folder, user or
// group is a *MissingError.
func (v *View) Query(ctx context.Context, c Command) (Output, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var stdout strings.Builder
	var stderr process.Tail
	exit, err := v.run(ctx, c, &stderr, func(stream Stream, p []byte) {
		switch {
		case stream == Stderr:
			stderr.Add(p)
		case stdout.Len()+len(p) > value.MaxText:
			cancel(fmt.Errorf("it printed more than %d MiB", value.MaxText>>20))
		default:
			stdout.Write(p)
		}
	})
	if err == nil && ctx.Err() != nil {
		err = &CommandError{Command: c.String(), Cause: context.Cause(ctx)}
	}
	return Output{Exit: exit, Stdout: stdout.String(), Stderr: stderr.String(), command: c}, err
}

// Test is Query for a command whose output does not matter. It reports whether
// the command exited with status 0.
func (v *View) Test(ctx context.Context, c Command) (bool, error) {
	var last process.Tail
	exit, err := v.run(ctx, c, &last, func(_ Stream, p []byte) { last.Add(p) })
	return err == nil && exit == 0, err
}

// Check is Test for a command whose failure must be explained: that is a *CommandError
// with the last of all that it printed.
func (v *View) Check(ctx context.Context, c Command) error {
	var last process.Tail
	exit, err := v.run(ctx, c, &last, func(_ Stream, p []byte) { last.Add(p) })
	if err == nil && exit != 0 {
		err = &CommandError{Command: c.String(), Exit: exit, Output: last.String()}
	}
	return err
}

func (v *View) run(ctx context.Context, c Command, last *process.Tail, output func(Stream, []byte)) (int, error) {
	p, err := v.prepare(ctx, c)
	if err != nil {
		return 0, err
	}
	if p.Dir != "" && v.onlyPending(p.Dir) {
		return 0, &MissingError{Need: NeedFolder, Name: p.Dir, Pending: true}
	}
	if v.onlyPending(p.program) {
		return 0, &MissingError{Need: NeedTool, Name: p.program, Pending: true}
	}
	if c.User != "" && v.pending.get("/etc/passwd") != nil {
		if _, err := NewView(v.top.sys).User(ctx, c.User); err != nil {
			return 0, &MissingError{Need: NeedUser, Name: c.User, Pending: true}
		}
	}
	p.Output = output
	return v.spawn(ctx, c, p, last)
}

func (v *View) spawn(ctx context.Context, c Command, p *prepared, last *process.Tail) (int, error) {
	r, err := v.top.call(Call{Verb: CallSpawn, Context: ctx, Process: p.Process})
	clear(v.names)
	if err != nil && ctx.Err() != nil {
		return r.N, &CommandError{Command: c.String(), Exit: r.N, Cause: context.Cause(ctx), Output: last.String()}
	}
	if p.Credential != nil && errors.Is(err, syscall.EPERM) {
		err = fmt.Errorf("only root can run a command as another user or group: %w", err)
	}
	return r.N, cannot("start", p.program, err)
}

// prepare settles who runs c, where, and with what environment and program.
func (v *View) prepare(ctx context.Context, c Command) (*prepared, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("cannot run an empty command")
	}
	p := &prepared{Process: &Process{Argv: c.Argv, Dir: c.Dir, Env: os.Environ(), Stdin: c.Stdin}}
	if c.Login {
		p.Env = []string{"PATH=" + standardPath}
	}
	if err := v.identify(ctx, c, p.Process); err != nil {
		return nil, err
	}
	if c.Dir != "" {
		if _, info, err := v.Follow(c.Dir); err != nil {
			return nil, err
		} else if info.Kind != Folder {
			return nil, &MissingError{Need: NeedFolder, Name: c.Dir}
		}
		p.Setenv("PWD=" + c.Dir)
	}
	for _, setting := range c.Env {
		p.Setenv(setting)
	}
	search := p.Getenv("PATH")
	if c.StandardPath {
		search = withStandardPath(search)
		p.Setenv("PATH=" + search)
	}
	var err error
	if p.program, err = v.lookPath(c.Argv[0], search, c.Dir); err != nil {
		return nil, err
	}
	p.Path = p.program
	if c.Umask != nil {
		// A mask belongs to the whole process, so only the child can safely set it.
		p.Path = "/bin/sh"
		p.Argv = slices.Concat(Shell(fmt.Sprintf(`umask %04o && exec "$@"`, *c.Umask&0o777)), []string{"sh", p.program}, c.Argv[1:])
	}
	return p, nil
}

func (v *View) identify(ctx context.Context, c Command, p *Process) error {
	self := syscall.Credential{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())}
	who := self
	var u User
	var err error
	if c.User != "" || c.Login {
		name := c.User
		if name == "" {
			name = strconv.Itoa(os.Geteuid())
		}
		if u, err = v.User(ctx, name); err != nil {
			return err
		}
		if u.Name != "" {
			name = u.Name
		}
		p.Setenv("HOME=" + Join("/", u.Home))
		p.Setenv("USER=" + name)
		p.Setenv("LOGNAME=" + name)
		if c.Login {
			p.Setenv("SHELL=" + u.Shell)
		}
	}
	if c.User != "" && (self.Uid == 0 || u.UID != self.Uid) {
		who.Uid, who.Gid = u.UID, u.GID
	}
	if c.Group != "" {
		if who.Gid, err = v.GroupID(ctx, c.Group); err != nil {
			return err
		}
	}
	switch {
	case c.User != "" && self.Uid == 0:
		who.Groups, err = v.groupsOf(ctx, u, who.Gid)
		p.Credential = &who
	case who.Uid != self.Uid || who.Gid != self.Gid:
		who.NoSetGroups = true
		p.Credential = &who
	}
	return err
}

// LookPath finds a program in simmer's PATH, or else in the standard bin and
// sbin folders, which cron leaves out. If there is none, the error is a *MissingError.
func (v *View) LookPath(name string) (string, error) {
	return v.lookPath(name, withStandardPath(os.Getenv("PATH")), "")
}

func (v *View) lookPath(name, search, dir string) (string, error) {
	if dir == "" && !strings.HasPrefix(name, "/") {
		dir, _ = os.Getwd() // without one, relative names start from the root
	}
	if strings.Contains(name, "/") {
		path := Join(dir, name)
		exists, err := v.Exists(path)
		if err == nil && !exists {
			err = &MissingError{Need: NeedTool, Name: path}
		}
		return path, err
	}
	if search == "" {
		search = standardPath
	}
	for folder := range strings.SplitSeq(search, ":") {
		path := Join(Join(dir, folder), name)
		info, _ := v.Stat(path) // like a shell, pass over a folder that cannot be searched
		if info.Kind == Symlink {
			_, info, _ = v.Follow(path)
		}
		if folder != "" && info.Kind == Regular && info.Mode&0o111 != 0 {
			return path, nil
		}
	}
	return "", &MissingError{Need: NeedTool, Name: name}
}

func withStandardPath(search string) string {
	folders := strings.FieldsFunc(search, func(r rune) bool { return r == ':' })
	for folder := range strings.SplitSeq(standardPath, ":") {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return strings.Join(folders, ":")
}
