// Package secrets keeps secrets in a repo, in age's format, and opens them for a
// run. docs/guides/secrets.md gives the layout.
package secrets

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/armor"

	"simmer/internal/diag"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
)

// Where a repo keeps secrets.
const (
	Root   = "secrets"
	Suffix = ".age"
	// RecipientsFile lists who can read the secrets in its folder and below, unless
	// a nearer one does.
	RecipientsFile = "recipients"
	// MoreRecipients follows the name of an encrypted file, to name a list of those who can read that one too.
	MoreRecipients = ".recipients"
)

// MaxSize bounds one secret. It is listed in docs/reference/limits.md.
const MaxSize = 1 << 20

// File returns the path in a repo of the named secret.
func File(name string) (string, error) {
	if slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return !cookbook.ValidName(part) || repo.Hidden(part) }) {
		return "", diag.New(diag.Pos{}, "invalid name", "%q cannot name a secret.", name).
			WithHint(`Write it like "db/password": letters, digits, "_", "-" and ".", with "/" between folders.`)
	}
	return Root + "/" + name + Suffix, nil
}

// Names returns the names of the secrets in a repo, in byte order.
func Names(r *repo.Repo) (names []string, err error) {
	entries, err := r.Walk(Root)
	for _, e := range entries {
		if name, ok := strings.CutSuffix(e.Name, Suffix); ok && !e.IsDir && !repo.Hidden(path.Base(e.Name)) {
			names = append(names, name)
		}
	}
	return names, err
}

// Armored returns a file that age wrote in its armored form, whichever it had.
func Armored(file string, data []byte) (string, error) {
	text := strings.TrimSpace(strings.ReplaceAll(diag.Decode(data), "\r\n", "\n"))
	if IsArmored(text) {
		return text + "\n", nil
	}
	if !bytes.HasPrefix(data, []byte("age-encryption.org/")) {
		return "", diag.New(diag.Pos{File: file}, "secret is not encrypted", "It is not in age's format.").
			WithHint(`Store it with "simmer secret set". If this file held a real value, change that value.`)
	}
	var out strings.Builder
	w := armor.NewWriter(&out)
	_, err := w.Write(data)
	err = errors.Join(err, w.Close())
	return out.String(), err
}

// IsArmored reports whether text is ciphertext in age's armored form.
func IsArmored(text string) bool { return strings.HasPrefix(text, armor.Header) }

// A Recipient is one line of a recipients file.
type Recipient struct {
	Key   string
	Label string // the comment above it or after it, if it has one
	Pos   diag.Pos
}

// String names r for people, by its label and the start of its key.
func (r Recipient) String() string {
	key := r.Key
	if shown := strings.IndexByte(key, ' ') + 17; len(key) > shown+8 {
		key = key[:shown-4] + "..." + key[len(key)-8:]
	}
	if r.Label != "" {
		return r.Label + " (" + key + ")"
	}
	return key
}

// Recipients returns who can read the file at a path of the repo, by the nearest
// recipients file above it, or else the one in Root, and by the file's own list.
// from is the first of those, or "".
func Recipients(r *repo.Repo, of string) (list []Recipient, from string, err error) {
	for dir := path.Dir(of); from == "" && err == nil && dir != "."; dir = path.Dir(dir) {
		from, err = r.First(dir+"/"+RecipientsFile, "")
	}
	if from == "" && err == nil {
		from, err = r.First(Root+"/"+RecipientsFile, "")
	}
	if from == "" {
		return nil, "", err
	}
	list, err = readRecipients(r, from)
	if err != nil {
		return nil, from, err
	}
	own, err := r.First(of+MoreRecipients, "")
	if own == "" {
		return list, from, err
	}
	more, err := readRecipients(r, own)
	return append(list, more...), from, err
}

func readRecipients(r *repo.Repo, from string) (list []Recipient, err error) {
	data, err := r.Bytes(from)
	if err != nil {
		return nil, err
	}
	text, err := diag.UTF8Text(from, data)
	label := ""
	for i, line := range strings.Split(text, "\n") {
		words := strings.Fields(line)
		switch comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "#"); {
		case isComment || len(words) == 0:
			label = strings.TrimSpace(comment)
			continue
		case strings.HasPrefix(words[0], "ssh-") && len(words) > 2:
			words, label = words[:2], strings.Join(words[2:], " ")
		}
		list, label = append(list, Recipient{strings.Join(words, " "), label, diag.At(from, i+1, 0)}), ""
	}
	return list, err
}

func (r Recipient) parse() (age.Recipient, error) {
	if r.isSSH() {
		return agessh.ParseRecipient(r.Key)
	}
	parsed, err := age.ParseRecipients(strings.NewReader(r.Key))
	if err != nil {
		return nil, err
	}
	return noted{parsed[0], r.fingerprint()}, nil
}

// Encrypt returns plain in age's armored form, for those who may read the file at a
// path of the repo.
func Encrypt(r *repo.Repo, file string, plain []byte) (string, error) {
	list, from, err := Recipients(r, file)
	if err != nil {
		return "", err
	}
	if len(list) == 0 {
		return "", diag.New(diag.Pos{File: from}, "no recipients", "Nothing says who may read %s.", file).
			WithHint("List public keys in " + Root + "/" + RecipientsFile + ", one a line: your own, such as ~/.ssh/id_ed25519.pub, and each node's host key.")
	}
	var recipients []age.Recipient
	for _, line := range list {
		recipient, err := line.parse()
		if err != nil { // its text might quote a private key that was pasted here
			return "", diag.New(line.Pos, "invalid recipient", "This is not a public key that age can encrypt to.").
				WithHint(`Write "age1...", "ssh-ed25519 ..." or "ssh-rsa ...".`)
		}
		recipients = append(recipients, recipient)
	}
	var out strings.Builder
	armored := armor.NewWriter(&out)
	w, err := age.Encrypt(armored, recipients...)
	if err == nil {
		_, err = io.Copy(w, bytes.NewReader(plain))
		err = errors.Join(err, w.Close(), armored.Close())
	}
	if err != nil {
		return "", fmt.Errorf("cannot encrypt %s: %w", file, err)
	}
	return out.String(), nil
}
