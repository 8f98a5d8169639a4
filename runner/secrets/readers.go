package secrets

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"
	"golang.org/x/crypto/ssh"
)

// noteType is that of a stanza in age's header that says for whom the next one is. age's own
// keys leave no trace of their owner, and every age tool passes over a type that it does not know.
const noteType = "simmer-recipient"

// A noted recipient puts a note with its fingerprint ahead of its own stanzas.
type noted struct {
	age.Recipient
	fingerprint string
}

// Wrap implements age.Recipient.
func (n noted) Wrap(fileKey []byte) ([]*age.Stanza, error) {
	stanzas, _, err := n.WrapWithLabels(fileKey)
	return stanzas, err
}

// WrapWithLabels implements age.RecipientWithLabels, by which age refuses unsafe mixes of keys.
func (n noted) WrapWithLabels(fileKey []byte) (stanzas []*age.Stanza, labels []string, err error) {
	if labelled, ok := n.Recipient.(age.RecipientWithLabels); ok {
		stanzas, labels, err = labelled.WrapWithLabels(fileKey)
	} else {
		stanzas, err = n.Recipient.Wrap(fileKey)
	}
	return append([]*age.Stanza{{Type: noteType, Args: []string{n.fingerprint}}}, stanzas...), labels, err
}

func (r Recipient) isSSH() bool { return strings.HasPrefix(r.Key, "ssh-") }

// fingerprint returns how a file's header names r: for an SSH key, as age itself does.
func (r Recipient) fingerprint() string {
	data, length := []byte(r.Key), 9
	if key, _, _, _, err := ssh.ParseAuthorizedKey(data); err == nil {
		data, length = key.Marshal(), 4
	}
	sum := sha256.Sum256(data)
	return base64.RawStdEncoding.EncodeToString(sum[:length])
}

// Readers compares who can open a file with who is meant to.
type Readers struct {
	Listed   []string // those of the recipients file who can open it
	Unlisted []string // keys that can open it, and are not in that file
	Missing  []string // those of the recipients file who cannot open it
	// Unsure are listed age keys that may be those that can open it. The age tool does not say.
	Unsure []string
}

// ReadersOf tells from the header of ciphertext who can open it. It needs no key.
func ReadersOf(ciphertext string, listed []Recipient) (Readers, error) {
	keys, err := headerKeys(ciphertext)
	if err != nil {
		return Readers{}, err
	}
	var readers Readers
	var unnamed []string // listed age keys that the header does not name
	for _, recipient := range listed {
		switch {
		case slices.ContainsFunc(keys, func(k headerKey) bool { return k.fingerprint == recipient.fingerprint() }):
			readers.Listed = append(readers.Listed, recipient.String())
		case recipient.isSSH():
			readers.Missing = append(readers.Missing, recipient.String())
		default:
			unnamed = append(unnamed, recipient.String())
		}
	}
	anonymous := 0
	for _, key := range keys {
		if key.fingerprint == "" {
			anonymous++
		} else if !slices.ContainsFunc(listed, func(r Recipient) bool { return r.fingerprint() == key.fingerprint }) {
			readers.Unlisted = append(readers.Unlisted, fmt.Sprintf("the %s key with the tag %s", key.sort, key.fingerprint))
		}
	}
	for range anonymous - len(unnamed) {
		readers.Unlisted = append(readers.Unlisted, "an age key")
	}
	switch {
	case anonymous == 0:
		readers.Missing = append(readers.Missing, unnamed...)
	case anonymous < len(unnamed):
		readers.Missing = append(readers.Missing, fmt.Sprintf("%d of %s", len(unnamed)-anonymous, strings.Join(unnamed, ", ")))
	default:
		readers.Unsure = unnamed
	}
	return readers, nil
}

// A headerKey is one key that a file is encrypted to. Its fingerprint may be unknown.
type headerKey struct{ sort, fingerprint string }

func headerKeys(ciphertext string) (keys []headerKey, err error) {
	lines := bufio.NewScanner(armor.NewReader(strings.NewReader(ciphertext)))
	note := ""
	for lines.Scan() {
		words := strings.Fields(lines.Text())
		switch {
		case len(words) > 0 && words[0] == "---":
			return keys, nil
		case len(words) < 3 || words[0] != "->" || strings.HasSuffix(words[1], "-grease"):
		case words[1] == noteType:
			note = words[2]
		case strings.HasPrefix(words[1], "ssh-"):
			keys = append(keys, headerKey{words[1], words[2]})
		default:
			keys, note = append(keys, headerKey{"age", note}), ""
		}
	}
	return nil, errors.New("its header is cut off or damaged")
}
