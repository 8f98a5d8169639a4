package nodedata

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/interp"
	"simmer/runner/node"
	"simmer/runner/plan"
	"simmer/runner/repo"
	"simmer/runner/secrets"
)

// Secrets serves deferred text, and data bags, whose strings may be encrypted.
type Secrets struct {
	star       *interp.Interpreter
	repo       *repo.Repo
	bags       *node.DataBags
	secretBags []string
	otherStore bool
	byName     map[string]namedSecret
	tested     []plan.Secret // those that a condition has taken to be true
}

// NewSecrets returns the Secrets of star's repo. Every string in secretBags must be encrypted.
// otherStore says that a secret which the repo lacks is kept elsewhere.
func NewSecrets(star *interp.Interpreter, secretBags []string, otherStore bool) *Secrets {
	r := star.Files.Repo
	return &Secrets{star, r, node.NewDataBags(r), secretBags, otherStore, map[string]namedSecret{}, nil}
}

// Builtins returns the names that sc serves.
func (sc *Secrets) Builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "secret(name)",
		Doc: "Stands for the value in `secrets/NAME.age`, or if there is none for what `--secret-command` prints. " +
			"It is deferred text: the plan holds only ciphertext, which is decrypted before the first step. The value is masked in all that simmer prints.",
		Example: `file("/etc/app/db.conf", content = "password = " + secret("db/password") + "\n", mode = "0600")`,
		Where:   interp.Anywhere, Call: sc.secret,
	}, {
		Usage: "generated(name, length = 32)",
		Doc: "Stands for a random secret of letters and digits, which the runner makes once and keeps in the state directory. " +
			"Each name has one value on a node, so a later change of `length` stops the run. For a new value, give it another name.",
		Example: `file("/etc/app/session.key", content = generated("session key", length = 64), mode = "0600")`,
		Where:   interp.Anywhere, Call: sc.generated,
	}, {
		Usage: "deferred([program, argument, ...])",
		Doc: "Stands for what a command prints, less its final newlines. The command runs at the turn of each resource that uses it, in dry runs too, so it must only read.\n\n" +
			"Deferred text fits in properties and templates, joins with `+` and `join`, and passes through quoting filters. " +
			"Comparing it is an error, and so is its printed form (`%`, `format`, `str`) reaching a property.",
		Example: `file("/etc/kernel-at-install", content = "release " + deferred(["uname", "-r"]) + "\n")`,
		Where:   interp.Anywhere, Call: sc.deferred,
	}, {
		Usage:   "data_bag(bag, default = value)",
		Doc:     "The ids of the items in `data_bags/BAG/`, in byte order. A missing bag is an error, unless there is a default.",
		Example: "for name in data_bag(\"users\"):\n    directory(\"/srv/home/\" + name)",
		Where:   interp.Anywhere, Call: sc.dataBag,
	}, {
		Usage:   "data_bag_item(bag, item)",
		Doc:     "One item of a data bag, as a dict of your own. A value that simmer or Chef has encrypted comes as a `secret`.",
		Example: `log(data_bag_item("users", "deploy")["shell"])`,
		Where:   interp.Anywhere, Call: sc.dataBagItem,
	}}
}

func (sc *Secrets) dataBag(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var bag string
	var fallback starlark.Value
	if err := eval.Unpack("data_bag", args, kwargs, "bag", &bag, "default?", &fallback); err != nil {
		return nil, err
	}
	sc.star.NoteDataRead("data_bag")
	if fallback != nil && !sc.bags.Has(bag) {
		return fallback, nil
	}
	ids, err := sc.bags.IDs(bag)
	return eval.FromValue(value.Strings(ids...)), err
}

func (sc *Secrets) dataBagItem(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var bag, id string
	if err := eval.Unpack("data_bag_item", args, kwargs, "bag", &bag, "item", &id); err != nil {
		return nil, err
	}
	sc.star.NoteDataRead("data_bag_item")
	item, err := sc.bags.Item(bag, id)
	if err == nil {
		item, err = sc.sealItem(bag, id, item)
	}
	if err != nil {
		return nil, err
	}
	return sc.withChefSecrets(bag, id, item)
}

func (sc *Secrets) deferred(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var command starlark.Value
	if err := eval.Unpack("deferred", args, kwargs, "command", &command); err != nil {
		return nil, err
	}
	argv, err := eval.ToValue(command, sc.star.Caller())
	if err != nil {
		return nil, err
	}
	if words := argv.List(); len(words) == 0 || slices.ContainsFunc(words, func(v value.Value) bool { return v.Kind() != value.StringKind }) {
		return nil, diag.New(diag.Pos{}, "invalid call", "deferred takes a list of plain strings, not %s.", argv.Brief()).
			WithHint(`Write deferred(["program", "argument"]), or deferred(["sh", "-c", "..."]) for a shell.`)
	}
	return sc.star.Machine.Defer(value.Text(value.Piece{Command: argv.Strings()})), nil
}

// A namedSecret is one that code has asked for, whether or not a step uses it.
type namedSecret struct {
	plan.Secret
	pos diag.Pos
}

func secretText(name string) value.Value { return value.Text(value.Piece{Secret: name}) }

func (sc *Secrets) secret(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	if err := eval.Unpack("secret", args, kwargs, "name", &name); err != nil {
		return nil, err
	}
	if _, known := sc.byName[name]; !known {
		s, found, err := secrets.Read(sc.repo, name)
		if !found && err == nil && !sc.otherStore {
			err = secrets.Missing(sc.repo, name)
		}
		s.Name = name
		sc.star.Errors.ReportAt(sc.star.Caller(), "", err)
		sc.byName[name] = namedSecret{s, sc.star.Caller()}
	}
	return sc.star.Machine.Defer(secretText(name)), nil
}

func (sc *Secrets) generated(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	const least, most = 8, 4096
	name, length := "", 32
	if err := eval.Unpack("generated", args, kwargs, "name", &name, "length?", &length); err != nil {
		return nil, err
	}
	if name == "" || length < least || length > most {
		return nil, interp.InvalidCall(fmt.Sprintf("Give it a name, and a length from %d to %d.",
			least, most), "generated cannot make %q of length %d.", name, length)
	}
	key, pos := plan.GeneratedPrefix+name, sc.star.Caller()
	if earlier, known := sc.byName[key]; !known {
		sc.byName[key] = namedSecret{plan.Secret{Name: key, Length: length}, pos}
	} else if earlier.Length != length {
		sc.star.Errors.ReportAt(pos, "length", interp.InvalidCall("Give both the same length.",
			"%q has length %d here, and %d elsewhere.", name, length, earlier.Length).
			WithNote(earlier.pos, "it is first used here"))
	}
	return sc.star.Machine.Defer(secretText(key)), nil
}

// sealItem returns a data bag's item with a secret in place of each encrypted string.
// In a bag that is marked as secret, every string must be one.
func (sc *Secrets) sealItem(bag, id string, item value.Value) (value.Value, error) {
	marked := slices.Contains(sc.secretBags, bag)
	return secrets.RewriteItem(item, func(path string, text value.Value) (value.Value, error) {
		switch {
		case secrets.IsArmored(text.Str()):
			name := secrets.BagPrefix + bag + "/" + id + ":" + path
			s, err := secrets.Describe(sc.repo, name, text.Origin.File, text.Str())
			sc.byName[name] = namedSecret{s, text.Origin}
			sc.star.Machine.Defer(secretText(name))
			return secretText(name).At(text.Origin), err
		case marked:
			// It has no line, since quoting that would print the value.
			return text, diag.New(diag.Pos{File: text.Origin.File}, "secret is not encrypted",
				"%q is plain text, and %s is a secret data bag.", path, bag).
				WithHint(`Encrypt it with "simmer secret rekey".`)
		}
		return text, nil
	})
}

// UsedBy returns those that p's steps name, each once, in their order.
func (sc *Secrets) UsedBy(p *plan.Plan) (used []plan.Secret) {
	if len(sc.byName) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for s := range p.All() {
		s.Secrets(func(name string) {
			if !seen[name] {
				seen[name], used = true, append(used, sc.find(name))
			}
		})
	}
	return append(used, sc.tested...)
}
