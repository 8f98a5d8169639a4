package packages

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

func aptKeyringProvider() *providers.Provider {
	return &providers.Provider{
		Name: "apt_keyring", Provides: []string{"apt_keyring"},
		Doc:     "Reads the keys itself, so it needs no gpg. It checks their form and fingerprints, and leaves their signatures to apt.",
		Actions: map[string]providers.Action{"create": createKeyring, "delete": deleteKeyring},
	}
}

func createKeyring(_ context.Context, t *providers.Turn) error {
	keyring, err := gatherKeys(t, "source", "content")
	if err != nil {
		return err
	}
	return keepKeyring(t, t.Props.Get("path").Str(), host.Content{Text: keyring})
}

// gatherKeys returns a binary keyring of the keys in the files and texts that two properties give.
func gatherKeys(t *providers.Turn, files, texts string) (string, error) {
	var keyring []byte
	wanted := t.Props.Get("fingerprint").Strings()
	for i, source := range t.Props.Get(files).Strings() {
		data, err := t.Host.ReadFile(source)
		if errors.Is(err, fs.ErrNotExist) {
			return "", &host.MissingError{Need: host.NeedFile, Name: source, Hint: "put the key there in an earlier step"}
		} else if err != nil {
			return "", err
		}
		packets, fingerprints, err := readPublicKeys(data)
		if err != nil {
			return "", fmt.Errorf("cannot use %s as a key: %w", source, err)
		}
		// Any other key in the file would be trusted too.
		if i < len(wanted) && wanted[i] != "" && slices.ContainsFunc(fingerprints, func(have string) bool { return have != wanted[i] }) {
			return "", fmt.Errorf("cannot use %s as the key %s: it holds %s", source, wanted[i], strings.Join(fingerprints, ", "))
		}
		keyring = append(keyring, packets...)
	}
	for _, text := range t.Props.Get(texts).Strings() {
		packets, _, err := readPublicKeys([]byte(text))
		if err != nil {
			return "", fmt.Errorf("cannot use %s as a key: %w", texts, err)
		}
		keyring = append(keyring, packets...)
	}
	return string(keyring), nil
}

func keepKeyring(t *providers.Turn, file string, content host.Content) error {
	const mode = 0o644 // apt reads it as the user _apt
	have, err := t.Host.Stat(file)
	if err != nil {
		return err
	}
	if have.Kind == host.Regular && have.Mode == mode {
		if same, err := t.Host.Holds(file, content); same || err != nil {
			return err
		}
	}
	folder := path.Dir(file)
	if exists, err := t.Host.Exists(folder); err != nil {
		return err
	} else if !exists {
		t.Propose(providers.Change{Summary: "create " + folder, Op: host.Mkdir{Path: folder, Meta: host.Meta{Mode: new(uint32(0o755))}}})
	}
	_, fingerprints, err := readPublicKeys([]byte(content.Text))
	t.Propose(providers.Change{
		Summary: "write " + file, To: strings.Join(fingerprints, ", "),
		Op: host.Write{Path: file, Content: content, Meta: host.Meta{Mode: new(uint32(mode))}, Backups: host.DefaultBackups},
	})
	return err
}

func deleteKeyring(_ context.Context, t *providers.Turn) error {
	file := t.Props.Get("path").Str()
	have, err := t.Host.Stat(file)
	if have.Exists() {
		t.Propose(providers.Change{Summary: "remove " + file, Op: host.Remove{Path: file, Backups: host.DefaultBackups}})
	}
	return err
}
