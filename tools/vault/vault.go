// Package vault is what "simmer secret" does to a repo's secrets.
package vault

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"simmer/internal/atomicfile"
	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/plan"
	"simmer/runner/repo"
	"simmer/runner/secrets"
)

// A Vault is the secrets of the repo in one folder.
type Vault struct {
	Dir  string
	Keys *secrets.Keys
	Bags []string // the secret data bags
}

func (v Vault) repo() *repo.Repo { return repo.New(os.DirFS(v.Dir)) }

// An Entry is one encrypted file, without its value. See secrets.Readers for its lists.
type Entry struct {
	Name       string   `json:"name"`
	Recipients []string `json:"recipients"` // those who are listed, and can open it
	Unlisted   []string `json:"unlisted,omitempty"`
	Missing    []string `json:"missing,omitempty"`
	Unsure     []string `json:"unsure,omitempty"`
}

// List returns the secrets and the items of the secret data bags, with those who can open each.
func (v Vault) List() ([]Entry, error) {
	audited, err := secrets.Audit(v.repo(), v.Bags)
	entries := make([]Entry, len(audited))
	for i, a := range audited {
		entries[i] = Entry{Name: a.Name, Recipients: append([]string{}, a.Listed...), Unlisted: a.Unlisted, Missing: a.Missing, Unsure: a.Unsure}
	}
	return entries, err
}

// Get returns a secret's bytes, as they were stored.
func (v Vault) Get(ctx context.Context, name string) ([]byte, error) {
	r := v.repo()
	switch s, found, err := secrets.Read(r, name); {
	case err != nil:
		return nil, err
	case found:
		return v.Keys.Decrypt(s)
	case v.Keys.Command != "":
		return v.Keys.Fetch(ctx, name)
	}
	return nil, secrets.Missing(r, name)
}

// Set stores a secret, and returns its file.
func (v Vault) Set(name string, plain []byte) (string, error) {
	file, err := secrets.File(name)
	switch {
	case err != nil:
		return "", err
	case len(bytes.TrimSpace(plain)) == 0:
		return "", fmt.Errorf("cannot store %s: the value is empty", name)
	case len(plain) > secrets.MaxSize:
		return "", fmt.Errorf("cannot store %s: it is larger than %d MiB", name, secrets.MaxSize>>20)
	}
	ciphertext, err := secrets.Encrypt(v.repo(), file, plain)
	if err != nil {
		return "", err
	}
	return file, v.write(file, ciphertext)
}

func (v Vault) write(file, text string) error {
	full := filepath.Join(v.Dir, file)
	if err := os.MkdirAll(filepath.Dir(full), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteText(full, 0o644, text)
}

// Edit opens a secret, which may be new, in an editor, and stores it if it has
// changed. editor is a shell command. The plain text lives in a private folder, in
// memory where the system has one, until the editor ends.
func (v Vault) Edit(name, editor string) (changed bool, err error) {
	r := v.repo()
	s, found, err := secrets.Read(r, name)
	var before []byte
	if found && err == nil {
		before, err = v.Keys.Decrypt(s)
	}
	if err == nil { // so that nobody types what then cannot be stored
		file, _ := secrets.File(name)
		_, err = secrets.Encrypt(r, file, nil)
	}
	if err != nil {
		return false, err
	}
	dir, err := os.MkdirTemp("/dev/shm", "simmer-")
	if err != nil {
		if dir, err = os.MkdirTemp("", "simmer-"); err != nil {
			return false, err
		}
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	draft := filepath.Join(dir, path.Base(name))
	if err := os.WriteFile(draft, before, 0o600); err != nil {
		return false, err
	}
	cmd := exec.Command("/bin/sh", "-c", editor+` "$1"`, "editor", draft)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return false, fmt.Errorf("cannot edit %s, which is left as it was: %s: %w", name, editor, err)
	}
	after, err := os.ReadFile(draft)
	if err != nil || bytes.Equal(before, after) {
		return false, err
	}
	_, err = v.Set(name, after)
	return err == nil, err
}

// Rekey encrypts every secret again, for the recipients that are listed now, and
// encrypts what is still plain in the secret data bags. It writes nothing unless it
// can read them all, and returns the files that it wrote.
func (v Vault) Rekey() (files []string, err error) {
	r := v.repo()
	names, err := secrets.Names(r)
	if err != nil {
		return nil, err
	}
	var faults diag.List
	texts := map[string]string{}
	for _, name := range names {
		s, _, err := secrets.Read(r, name)
		file, _ := secrets.File(name)
		if err == nil {
			texts[file], err = v.again(r, file, s)
			files = append(files, file)
		}
		faults.Add(err)
	}
	for _, bag := range v.Bags {
		entries, err := r.Entries("data_bags/" + bag)
		faults.Add(err)
		for _, e := range entries {
			file := "data_bags/" + bag + "/" + e.Name
			if !e.IsDir && !repo.Hidden(e.Name) && path.Ext(e.Name) != "" && path.Ext(e.Name) != secrets.MoreRecipients {
				texts[file], err = v.rekeyItem(r, file)
				files = append(files, file)
				faults.Add(err)
			}
		}
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	for i, file := range files {
		if err := v.write(file, texts[file]); err != nil {
			return files[:i], err
		}
	}
	return files, nil
}

func (v Vault) again(r *repo.Repo, file string, s plan.Secret) (string, error) {
	plain, err := v.Keys.Decrypt(s)
	if err != nil {
		return "", err
	}
	return secrets.Encrypt(r, file, plain)
}

func (v Vault) rekeyItem(r *repo.Repo, file string) (string, error) {
	if path.Ext(file) != ".json" {
		return "", diag.New(diag.Pos{File: file}, "secret item is not JSON", "An item of a secret data bag is rewritten, which would lose YAML's comments and anchors.").
			WithHint("Convert it to JSON.")
	}
	item, err := r.Data(file)
	if err == nil {
		item, err = repo.WantMap(file, item)
	}
	if err != nil {
		return "", err
	}
	item, err = secrets.RewriteItem(item, func(path string, text value.Value) (_ value.Value, err error) {
		ciphertext := text.Str()
		if !secrets.IsArmored(ciphertext) {
			ciphertext, err = secrets.Encrypt(r, file, []byte(text.Str()))
		} else if s, describeErr := secrets.Describe(r, strings.TrimSuffix(file, ".json")+":"+path, file, ciphertext); describeErr != nil {
			err = describeErr
		} else {
			ciphertext, err = v.again(r, file, s)
		}
		return value.String(ciphertext), err
	})
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	err = json.Indent(&out, item.AppendJSON(nil), "", "  ")
	return out.String() + "\n", err
}
