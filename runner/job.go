package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/heap"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/builtin"
	"simmer/providers/script"
	"simmer/runner/cache"
	"simmer/runner/compile"
	"simmer/runner/converge"
	"simmer/runner/cookbook"
	"simmer/runner/facts"
	"simmer/runner/peers"
	"simmer/runner/plan"
	"simmer/runner/repo"
	"simmer/runner/secrets"
	"simmer/runner/state"
)

// A Job says which node to compile, from what, and where its state is kept. Only Repo and
// StateDir must be set. Its tagged fields declare settings, as package settings explains.
type Job struct {
	// Repo is an address among the Settings. In a job that is run it is a folder, or "" for
	// one that only applies plans. StateDir is then absolute.
	Repo     string `flag:"repo" is:"path folder url machine" default:"." help:"the {DIR} that holds cookbooks/, or the URL of a git repository, an archive or a release"`
	StateDir string `flag:"state-dir" is:"path folder machine" help:"the {DIR} for backups, owed notifications and the lock (default /var/lib/simmer for root, else ~/.local/state/simmer)"`
	Origin   Origin

	Node      string `flag:"node" help:"the node's {NAME} (default: this machine's fully qualified name)"`
	FactsFile string `flag:"facts" is:"path" help:"read facts from a JSON {FILE}, in place of this machine's"`
	NoCache   bool   `flag:"no-cache" help:"compile afresh, and keep no copy for the next run"`

	Environment string  `flag:"environment" group:"classify" help:"the environment's {NAME}, in place of the node's own"`
	RunList     *string `flag:"run-list" group:"classify" is:"list" help:"run this {LIST}, such as a,b::c,role[d], in place of the node's own"`
	NodeFile    string  `flag:"json-attributes,j" group:"classify" is:"path" help:"read the node's run list and attributes from {FILE}, in place of nodes/"`

	ENC        string        `flag:"enc" group:"enc" is:"command" help:"classify the node with this {COMMAND}, a Puppet ENC, which gets the node's name"`
	ENCTimeout time.Duration `flag:"enc-timeout" group:"enc" default:"15s" help:"how long the ENC may take"`

	Identities    []string `flag:"identity" is:"path machine" help:"open secrets with the age or SSH private keys in these {FILES} (default: the host's keys for root, and the user's own)"`
	EyamlKeys     []string `flag:"eyaml-keys" is:"path machine" help:"open Hiera's eyaml values with the private key and certificate in these {FILES} (default: those that hiera.yaml names)"`
	DataBagSecret []string `flag:"data-bag-secret" is:"path machine" help:"open Chef's encrypted data bags with the shared secrets in these {FILES} (default: /etc/chef/encrypted_data_bag_secret)"`
	SecretCommand string   `flag:"secret-command" is:"command" help:"fetch each secret that the repo lacks with this {COMMAND}, which gets its name"`
	SecretBags    []string `flag:"secret-data-bags" group:"compile" help:"the data {BAGS} whose strings must be encrypted"`

	// Elsewhere, unless it is nil, is the machine that the job compiles for, in place of this one.
	Elsewhere compile.Facts
	// Secrets, unless it is nil, opens secrets in place of this machine's keys.
	Secrets converge.Secrets

	// SkipUnported leaves out what depends on unported code. Only commands that keep no plan set it.
	SkipUnported bool

	// What the repo's simmer.yaml has had fetched.
	Cookbooks map[string]string // folders by name, which are laid over the repo
	Inputs    *value.Map

	// What the node has of a fleet. Both are nil without one.
	Peers peers.Snapshot
	Slots converge.Slots

	// Print receives what cookbooks print. It may be nil.
	Print func(pos diag.Pos, text string)
}

func (j *Job) open() (fs.FS, error) {
	switch info, err := os.Stat(j.Repo); {
	case err != nil && strings.Contains(j.Repo, "://"): // it may hold credentials
		return nil, diag.New(diag.Pos{}, "missing repo", "This needs a folder, and --repo is a URL.").WithHint("Clone the repo, and name that.")
	case errors.Is(err, fs.ErrNotExist):
		return nil, diag.New(diag.Pos{}, "missing repo", "There is no folder %s.", j.Repo).
			WithHint(`Point --repo at the folder that holds cookbooks/, or start one with "simmer init DIR".`)
	case err != nil:
		return nil, fmt.Errorf("cannot open the repo: %w", err)
	case !info.IsDir():
		return nil, diag.New(diag.Pos{}, "missing repo", "%s is not a folder.", j.Repo).WithHint("Point --repo at the folder that holds cookbooks/.")
	}
	return repo.Overlay(os.DirFS(j.Repo), cookbook.Root, j.Cookbooks), nil
}

// Facts returns the node's facts, none of which has been gathered yet.
func (j *Job) Facts(ctx context.Context) (*facts.Set, error) {
	o := facts.Options{MachineDirs: facts.MachineDirs()}
	if j.FactsFile != "" {
		given, err := repo.ReadOutside(j.FactsFile)
		if err != nil {
			return nil, err
		}
		o.Given = given.Map().Clone()
	}
	if j.Repo == "" {
		return facts.New(ctx, o), nil
	}
	var err error
	if o.Cookbooks, err = j.FactFolders(); err != nil {
		return nil, err
	}
	return facts.New(ctx, o), nil
}

// FactFolders returns what lists the facts.d of each cookbook. Facts decide which cookbooks a node needs, so those of all count.
func (j *Job) FactFolders() (func() []facts.Folder, error) {
	files, err := j.open()
	if err != nil {
		return nil, err
	}
	return func() (folders []facts.Folder) {
		root, _ := filepath.Abs(j.Repo) // without it, the relative path serves
		for _, name := range cookbook.Names(repo.New(files)) {
			dir := cookbook.Root + "/" + name + "/facts.d"
			home := cmp.Or(j.Cookbooks[name], filepath.Join(root, cookbook.Root, name))
			folders = append(folders, facts.Folder{FS: files, Dir: dir, OnDisk: filepath.Join(home, "facts.d")})
		}
		return folders
	}, nil
}

// SelectFacts returns the facts with the given dotted names. With no names it returns all, and if
// they are to be saved, the answers to what the node's recipes ask of the machine too.
func (j *Job) SelectFacts(ctx context.Context, names []string, saved bool) (value.Value, error) {
	known, err := j.Facts(ctx)
	if err != nil {
		return value.Value{}, err
	}
	selected, err := known.Select(names...)
	if err != nil || len(names) > 0 || !saved || j.Repo == "" {
		return selected, err
	}
	if in, err := j.Input(ctx); err == nil {
		in.Facts, in.Print = known, nil
		_, _ = compile.Compile(ctx, in) // facts are wanted of a repo with mistakes too, and of a folder that is none
	}
	return known.WithReads(selected), nil
}

// Input gathers what a compile depends on.
func (j *Job) Input(ctx context.Context) (in compile.Input, err error) {
	in = compile.Input{
		Providers: builtin.Providers(), Node: j.Node, Environment: j.Environment, RunList: j.RunList, Inputs: j.Inputs, Peers: j.Peers,
		CacheDir: state.CacheDir(j.StateDir), Print: j.Print, SecretBags: j.SecretBags, OtherSecrets: j.SecretCommand != "",
		SkipUnported: j.SkipUnported,
	}
	if in.Repo, err = j.open(); err != nil {
		return in, err
	}
	in.Facts = j.Elsewhere
	if in.Facts == nil {
		if in.Facts, err = j.Facts(ctx); err != nil {
			return in, err
		}
	}
	in.Node = j.nodeName(in.Facts)
	if j.NodeFile != "" {
		var parser datafile.Reader
		in.NodeFile, err = repo.ReadOutsideWith(&parser, j.NodeFile)
		for _, warning := range parser.Warnings {
			in.NodeFileWarnings = append(in.NodeFileWarnings, *warning)
		}
	}
	if j.ENC != "" && err == nil {
		in.ENC, err = j.classify(ctx, in.Node)
	}
	return in, err
}

// NodeName returns the name that this machine goes by: in its fleet, its source's address and its records.
func (j Job) NodeName() string {
	if j.Node != "" {
		return j.Node
	}
	return facts.Hostname()
}

// nodeName is NodeName for a plan, for which the facts of another machine bring that machine's name.
func (j *Job) nodeName(given compile.Facts) string {
	if j.Node == "" && j.FactsFile != "" {
		networking, _, _ := given.Get("networking") // the compile reports a fact that cannot be read
		if name := networking.Map().Get("fqdn"); name.Kind() == value.StringKind && name.Str() != "" {
			return name.Str()
		}
	}
	return j.NodeName()
}

// Compile compiles the node's plan.
func (j *Job) Compile(ctx context.Context) (*compile.Result, error) {
	in, err := j.Input(ctx)
	if err != nil {
		return nil, err
	}
	return compile.Compile(ctx, in)
}

// CompileCached is Compile, unless the state directory holds a compile that nothing has
// outdated. keep stores a new one, for after a run has made the directory.
func (j *Job) CompileCached(ctx context.Context) (result *compile.Result, keep func() error, err error) {
	in, err := j.Input(ctx)
	if err != nil {
		return nil, nil, err
	}
	if j.NoCache {
		result, err = compile.Compile(ctx, in)
		return result, func() error { return nil }, err
	}
	path := state.CompileCache(j.StateDir)
	if result = cache.Load(path, in); result == nil {
		heap.FavourMemory()
		if result, err = compile.Compile(ctx, in); err != nil {
			return nil, nil, err
		}
		reads := result.Reads()
		result.Reads = func() []repo.Read { return reads } // lets go of the files' text
		return result, func() error { return cache.Save(path, in, result) }, nil
	}
	for i := 0; j.Print != nil && i < len(result.Printed); i++ {
		j.Print(result.Printed[i].Pos, result.Printed[i].Text)
	}
	return result, func() error { return nil }, nil
}

// Converge carries out a plan on this machine. It supplies o's providers, keys, slots and state directory.
func (j *Job) Converge(ctx context.Context, p *plan.Plan, o converge.Options) (*converge.Result, error) {
	o.Providers, o.Secrets, o.Slots, o.StateDir = j.providers, j.Keys(), j.Slots, j.StateDir
	if j.Secrets != nil {
		o.Secrets = j.Secrets
	}
	o.Provenance = j.provenance(p)
	return converge.Run(ctx, p, o)
}

// Keys returns what opens the job's secrets.
func (j *Job) Keys() *secrets.Keys {
	return &secrets.Keys{Identities: j.Identities, EyamlKeys: j.EyamlKeys, DataBagSecrets: j.DataBagSecret, Command: j.SecretCommand}
}

// providers returns the built-in providers, and those that a plan carries.
func (j *Job) providers(ctx context.Context, p *plan.Plan) (*providers.Registry, error) {
	registry := providers.NewRegistry(builtin.Providers()...)
	if p.Scripts == nil {
		return registry, nil
	}
	return registry, script.Register(ctx, registry, p.Scripts, script.Surroundings{
		Node: p.Node, Environment: p.Environment, CacheDir: state.CacheDir(j.StateDir),
		Constants: p.Constants.Map(), Tags: p.Tags, Recorded: p.RecordedFacts(),
		// They outlive the step that first asks, and so its timeout.
		Live: func(ctx context.Context) (script.Facts, error) { return j.Facts(context.WithoutCancel(ctx)) },
	})
}
