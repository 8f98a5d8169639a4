package secrets

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/armor"
	"golang.org/x/crypto/ssh"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/plan"
)

// commandLimit bounds one call of another store. It is listed in docs/reference/limits.md.
const commandLimit = time.Minute

// Keys opens secrets. It reads no key until one is needed.
type Keys struct {
	// Identities are files of private keys, age's or SSH's. If there are none, those
	// of DefaultIdentities that exist are used.
	Identities []string
	// Command prints the secret whose name it gets as its last argument. It serves
	// those that are not in the repo.
	Command string
	// EyamlKeys are PEM files of eyaml's private keys and certificates, in place of those that hiera.yaml names.
	EyamlKeys []string
	// DataBagSecrets are files of Chef's shared secrets. If there are none, Chef's own is used.
	DataBagSecrets []string
	// Passphrase, if set, asks for the passphrase of an SSH key.
	Passphrase func(file string) ([]byte, error)

	loaded bool
	keys   []age.Identity
	tried  []string
	eyaml  map[string]*eyamlKeys // by the list of their files
}

// DefaultIdentities returns the files in which keys are looked for: the user's, and
// for root the machine's too.
func DefaultIdentities() (files []string) {
	if os.Geteuid() == 0 {
		files = []string{"/etc/simmer/age.key", "/etc/ssh/ssh_host_ed25519_key", "/etc/ssh/ssh_host_rsa_key"}
	}
	if config, err := os.UserConfigDir(); err == nil {
		files = append(files, filepath.Join(config, "simmer", "age.key"))
	}
	if home, err := os.UserHomeDir(); err == nil {
		files = append(files, filepath.Join(home, ".ssh", "id_ed25519"), filepath.Join(home, ".ssh", "id_rsa"))
	}
	return files
}

func (k *Keys) load() error {
	files := k.Identities
	if len(files) == 0 {
		files = DefaultIdentities()
	}
	for i := 0; i < len(files) && !k.loaded; i++ {
		keys, err := k.read(files[i])
		switch {
		case err == nil:
			k.keys, k.tried = append(k.keys, keys...), append(k.tried, files[i])
		case len(k.Identities) > 0:
			return fmt.Errorf("cannot read the identity %s: %w", files[i], err)
		case !errors.Is(err, os.ErrNotExist):
			k.tried = append(k.tried, fmt.Sprintf("%s (%v)", files[i], err))
		}
	}
	k.loaded = true
	return nil
}

func (k *Keys) read(file string) ([]age.Identity, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	data = []byte(diag.Decode(data))
	if !bytes.Contains(data, []byte("PRIVATE KEY-----")) {
		keys, err := age.ParseIdentities(bytes.NewReader(data))
		if err != nil {
			return nil, errors.New("it is neither an age identity nor an SSH private key")
		}
		return keys, nil
	}
	key, err := agessh.ParseIdentity(data)
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && locked.PublicKey != nil && k.Passphrase != nil {
		key, err = agessh.NewEncryptedSSHIdentity(locked.PublicKey, data, func() ([]byte, error) { return k.Passphrase(file) })
	}
	return []age.Identity{key}, err
}

// Decrypt returns the bytes of a secret from the repo.
func (k *Keys) Decrypt(s plan.Secret) ([]byte, error) {
	if err := k.load(); err != nil {
		return nil, err
	}
	if len(k.keys) == 0 {
		return nil, k.noKey(s)
	}
	r, err := age.Decrypt(armor.NewReader(strings.NewReader(s.Ciphertext)), k.keys...)
	if errors.As(err, new(*age.NoIdentityMatchError)) {
		return nil, k.noKey(s)
	}
	var plain []byte
	if err == nil {
		plain, err = io.ReadAll(io.LimitReader(r, MaxSize+1))
	}
	if len(plain) > MaxSize {
		err = fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot decrypt secret %s: %w", s.Name, err)
	}
	return plain, nil
}

func (k *Keys) noKey(s plan.Secret) error {
	list := func(items []string) string {
		if len(items) == 0 {
			return " none"
		}
		return "\n    " + strings.Join(items, "\n    ")
	}
	return fmt.Errorf("cannot decrypt secret %s: no key here fits\n  its recipients:%s\n  the keys tried:%s\n"+
		"  Name a key with --identity, or add this machine's public key to the recipients and run \"simmer secret rekey\"",
		s.Name, list(s.Recipients), list(k.tried))
}

// Open returns the value of a secret that is not generated. A value of one line of text
// loses its newline, which echo and editors add unasked, unless it is a data bag's.
func (k *Keys) Open(ctx context.Context, s plan.Secret) (text string, err error) {
	if s.Format != "" {
		return k.openForeign(s)
	}
	var plain []byte
	if s.Ciphertext != "" {
		plain, err = k.Decrypt(s)
	} else {
		plain, err = k.Fetch(ctx, s.Name)
	}
	text = string(plain)
	if line, ended := strings.CutSuffix(text, "\n"); ended && !strings.HasPrefix(s.Name, BagPrefix) {
		if line = strings.TrimSuffix(line, "\r"); isLineOfText(line) {
			return line, err
		}
	}
	return text, err
}

// openForeign opens what another tool has encrypted.
func (k *Keys) openForeign(s plan.Secret) (text string, err error) {
	switch s.Format {
	case plan.Eyaml:
		text, err = k.openEyaml(s)
	case plan.ChefDataBag:
		text, err = k.openChef(s)
	default:
		err = fmt.Errorf("its format %q needs a newer simmer", s.Format)
	}
	if err != nil {
		return "", fmt.Errorf("cannot decrypt secret %s: %w", s.Name, err)
	}
	return text, nil
}

func isLineOfText(line string) bool {
	return utf8.ValidString(line) && !strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}

// Fetch asks the other store for a secret.
func (k *Keys) Fetch(ctx context.Context, name string) ([]byte, error) {
	argv, err := providers.Words(value.String(k.Command))
	if err == nil && len(argv) == 0 {
		err = errors.New("it is not in the repo, and no --secret-command is set")
	}
	var out host.Output
	if err == nil {
		ctx, cancel := context.WithTimeoutCause(ctx, commandLimit, fmt.Errorf("it ran for more than %v", commandLimit))
		defer cancel()
		out, err = host.NewView(host.OS()).Query(ctx, host.Command{Argv: append(argv, name)})
	}
	switch {
	case err != nil:
	case out.Exit != 0: // what it printed on standard output may be part of the secret
		err = fmt.Errorf("--secret-command exited with status %d: %s", out.Exit, strings.TrimSpace(out.Stderr))
	case out.Stdout == "":
		err = errors.New("--secret-command printed nothing")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot fetch secret %s: %w", name, err)
	}
	return []byte(out.Stdout), nil
}
