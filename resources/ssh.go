package resources

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"simmer/internal/value"
	"simmer/resources/claim"
)

const exampleKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"

// A PublicKey is an SSH key, as a line of a ".pub" file has it.
type PublicKey struct{ Type, Data, Comment string }

// ParsePublicKey reads "TYPE DATA COMMENT". Only the data is needed, since it
// names its own type. The error never quotes the text, which may be a private key.
func ParsePublicKey(text string) (PublicKey, error) {
	text = strings.TrimSpace(text)
	if checkField(value.String(text)) == nil {
		words := strings.Fields(text)
		for i, word := range words[:min(2, len(words))] {
			if typ := publicKeyType(word); typ != "" && (i == 0 || words[0] == typ) {
				return PublicKey{typ, word, strings.Join(words[i+1:], " ")}, nil
			}
		}
	}
	return PublicKey{}, &Mismatch{Problem: "is not one whole SSH public key", Hint: `Give the line of a ".pub" file, such as "ssh-ed25519 AAAA... ann@laptop".`}
}

// publicKeyType returns the type that a key's data names, or "" if it is not a whole key.
func publicKeyType(data string) string {
	blob, err := base64.StdEncoding.DecodeString(data)
	if err != nil {
		return ""
	}
	key, err := ssh.ParsePublicKey(blob)
	if err != nil {
		return ""
	}
	return key.Type()
}

func checkPublicKey(v value.Value) error {
	_, err := ParsePublicKey(v.Str())
	return err
}

func authorizedKeyType() *Type {
	return &Type{
		Name:    "ssh_authorized_key",
		Doc:     "Lets one key log in as a user. Other keys in the file stay, unless there is a `purge_authorized_keys`.",
		Actions: []Action{{"create", "Adds the key, or brings its options and comment into line."}, {"delete", "Removes each line that has the key."}},
		Removes: []string{"delete"},
		Props: Schema{
			{Name: "user", Kind: String | Int, Required: true, Check: checkNamesOrIDs, Public: true, Names: claim.User, Doc: "Who the key logs in as."},
			{Name: "key", Kind: String, Required: true, Check: checkPublicKey, Doc: "The public key, as in its `.pub` file."},
			{Name: "options", Kind: List, Of: String, Check: checkKeyOptions, Doc: "Limits as sshd spells them, such as `restrict` and `command=\"/usr/bin/backup\"`. If unset, a key that is there keeps its own; `[]` lifts them. Resources that give one key different `from` options get a line each."},
			{Name: "comment", Kind: String, Check: checkField, Doc: "What follows the key. If unset, the key's own comment, or the one that its line has, or else the resource's name."},
			{Name: "path", Kind: Path, Doc: "The file, if not `.ssh/authorized_keys` in the user's home. A new one belongs to the user; an old one keeps its owner and mode."},
		},
		Manages: managesAuthorizedKey,
		Example: `ssh_authorized_key("ann", user = "deploy", options = ["no-agent-forwarding"],
                   key = "` + exampleKey + ` ann@laptop")`,
	}
}

// DefaultHostKeyType is the key_type of a known host that sets none. For delete it means every type.
const DefaultHostKeyType = "rsa"

// spellOutKeyType lets delete tell a key_type of "rsa" from the default, which has no origin.
func spellOutKeyType(d *Draft) {
	given := d.Props.Get("key_type")
	if given.Str() == DefaultHostKeyType && given.Origin.File != "" && slices.Contains(d.Actions, "delete") {
		d.Props.Set("key_type", value.String("ssh-rsa").At(given.Origin))
	}
}

func knownHostType() *Type {
	return &Type{
		Name:    "ssh_known_hosts_entry",
		Doc:     "Keeps a host's key in a `known_hosts` file. Other hosts, and the host's keys of other types, stay.",
		Actions: []Action{{"create", "Adds the key, in place of another of its type."}, {"delete", "Removes the host's keys: only `key` if that is given, or those of `key_type`, or else all."}},
		Removes: []string{"delete"},
		Props: Schema{
			{Name: "host", Kind: String, FromName: true, Check: spelled("._-:", "Give one host's name or address."), Doc: "The host's name or address."},
			{Name: "key", Kind: String, Check: checkPublicKey, Doc: "Its public key. If unset, and the file has none of `key_type`, `ssh-keyscan` fetches it once and whoever answers is trusted."},
			{Name: "key_type", Kind: String, Default: value.String(DefaultHostKeyType), OneOf: choices("rsa", "ecdsa", "ed25519", "ssh-rsa", "ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521"), Doc: "The type to fetch, or to delete. A `key` tells its own."},
			{Name: "port", Kind: Int, Default: value.Int(22), Check: between(1, 65535), Doc: "Where its SSH server listens."},
			switchProp("hash_entries", "Writes a hash in place of the host's name. A line that has a hash keeps it either way."),
			{Name: "file_location", Kind: Path, Default: value.String("/etc/ssh/ssh_known_hosts"), Doc: "The file."},
			userProp("owner", "The file's owner."),
			groupProp("group", "The file's group."),
			{Name: "mode", Kind: Mode, Doc: "The file's permissions. A new file gets `0644`."},
		},
		Refused:  []Refusal{{"flush", "Each entry is written at its own turn. Remove it."}},
		Timeout:  30 * time.Second,
		Validate: spellOutKeyType,
		Manages:  managesKnownHost,
		Example:  `ssh_known_hosts_entry("git.example.com", key = "` + exampleKey + `")`,
	}
}

// keyPart names a key without its comment.
func keyPart(r Declared) string {
	if key, err := ParsePublicKey(r.text("key")); err == nil {
		return key.Data
	}
	return r.part("key")
}

// KeyPart returns the Part of the claim on an authorized key.
func KeyPart(data string) string { return "key " + data }

func managesAuthorizedKey(r Declared) []claim.Claim {
	c := r.editing("path", KeyPart(keyPart(r)), "options", "comment")
	c.Follows = true
	if !r.has("path") {
		c.Name, c.Home = ".ssh/authorized_keys", r.text("user")
	}
	var options []string
	for _, option := range r.Props.Get("options").Items() {
		options = append(options, Declared{}.Plain(option))
	}
	source := KeySource(options)
	if source == "" {
		return []claim.Claim{c}
	}
	line := c
	line.Part, line.From = line.Part+" "+source, ""
	c.Sets = nil
	return []claim.Claim{c, line}
}

func managesKnownHost(r Declared) []claim.Claim {
	c := r.editing("file_location", "host "+r.part("host", "port", "key_type")+" "+keyPart(r))
	c.Follows = true
	key, err := ParsePublicKey(r.Props.Get("key").Str())
	if err != nil || !r.takes("create") {
		return []claim.Claim{c}
	}
	choice := c // a host has one key of each type
	choice.Part, choice.From, choice.Sets = key.Type+" key of "+r.part("host", "port"), "", []string{"key"}
	return []claim.Claim{c, choice}
}
