package compile

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/internal/value"
	"simmer/runner/plan"
	"simmer/runner/secrets"
)

func secretBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "secret", Usage: "secret(name)",
			Doc: "Stands for the value in `secrets/NAME.age`, or if there is none for what `--secret-command` prints. " +
				"It is deferred text: the plan holds only ciphertext, which is decrypted before the first step. The value is masked in all that simmer prints.",
			Example: `file("/etc/app/db.conf", content = "password = " + secret("db/password") + "\n", mode = "0600")`,
		},
		where: anywhere, call: (*compiler).secret,
	}, {
		Entry: manual.Entry{
			Name: "generated", Usage: "generated(name, length = 32)",
			Doc: "Stands for a random secret of letters and digits, which the runner makes once and keeps in the state directory. " +
				"Each name has one value on a node, so a later change of `length` stops the run. For a new value, give it another name.",
			Example: `file("/etc/app/session.key", content = generated("session key", length = 64), mode = "0600")`,
		},
		where: anywhere, call: (*compiler).generated,
	}}
}

// A namedSecret is one that code has asked for, whether or not a step uses it.
type namedSecret struct {
	plan.Secret
	pos diag.Pos
}

func secretText(name string) value.Value { return value.Text(value.Piece{Secret: name}) }

func (c *compiler) secret(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	if err := eval.Unpack("secret", args, kwargs, "name", &name); err != nil {
		return nil, err
	}
	if _, known := c.secrets[name]; !known {
		s, found, err := secrets.Read(c.repo, name)
		if !found && err == nil && !c.in.OtherSecrets {
			err = secrets.Missing(c.repo, name)
		}
		s.Name = name
		c.reportAt(c.machine.Caller(), "", err)
		c.secrets[name] = namedSecret{s, c.machine.Caller()}
	}
	return c.machine.Defer(secretText(name)), nil
}

func (c *compiler) generated(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	const least, most = 8, 4096
	name, length := "", 32
	if err := eval.Unpack("generated", args, kwargs, "name", &name, "length?", &length); err != nil {
		return nil, err
	}
	if name == "" || length < least || length > most {
		return nil, invalidCall(fmt.Sprintf("Give it a name, and a length from %d to %d.", least, most), "generated cannot make %q of length %d.", name, length)
	}
	key, pos := plan.GeneratedPrefix+name, c.machine.Caller()
	if earlier, known := c.secrets[key]; !known {
		c.secrets[key] = namedSecret{plan.Secret{Name: key, Length: length}, pos}
	} else if earlier.Length != length {
		c.reportAt(pos, "length", invalidCall("Give both the same length.", "%q has length %d here, and %d elsewhere.", name, length, earlier.Length).
			WithNote(earlier.pos, "it is first used here"))
	}
	return c.machine.Defer(secretText(key)), nil
}

// sealItem returns a data bag's item with a secret in place of each encrypted string.
// In a bag that is marked as secret, every string must be one.
func (c *compiler) sealItem(bag, id string, item value.Value) (value.Value, error) {
	marked := slices.Contains(c.in.SecretBags, bag)
	return secrets.RewriteItem(item, func(path string, text value.Value) (value.Value, error) {
		switch {
		case secrets.IsArmored(text.Str()):
			name := secrets.BagPrefix + bag + "/" + id + ":" + path
			s, err := secrets.Describe(c.repo, name, text.Origin.File, text.Str())
			c.secrets[name] = namedSecret{s, text.Origin}
			c.machine.Defer(secretText(name))
			return secretText(name).At(text.Origin), err
		case marked:
			// It has no line, since quoting that would print the value.
			return text, diag.New(diag.Pos{File: text.Origin.File}, "secret is not encrypted", "%q is plain text, and %s is a secret data bag.", path, bag).
				WithHint(`Encrypt it with "simmer secret rekey".`)
		}
		return text, nil
	})
}

// usedSecrets returns those that the steps name, each once, in their order.
func (c *compiler) usedSecrets() (used []plan.Secret) {
	if len(c.secrets) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for s := range c.plan.All() {
		s.Secrets(func(name string) {
			if !seen[name] {
				seen[name], used = true, append(used, c.secrets[name].Secret)
			}
		})
	}
	return used
}
