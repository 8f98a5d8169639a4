package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/access"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

func authorize(ctx context.Context, t *providers.Turn) error {
	present, path := t.Action == "create", t.Props.Get("path").Str()
	key, err := resources.ParsePublicKey(t.Props.Get("key").Str())
	if err != nil {
		return err
	}
	u, err := t.Host.User(ctx, t.Props.Get("user").String())
	if err == nil && u.Name == "" && path == "" {
		err = &host.MissingError{Need: host.NeedUser, Name: fmt.Sprint(u.UID)}
	}
	if !present && errors.As(err, new(*host.MissingError)) {
		err = nil
		if path == "" {
			return nil
		}
	}
	if err != nil {
		return err
	}
	own := host.Meta{UID: &u.UID, GID: &u.GID, Mode: new(uint32(0o600))}
	standard := path == ""
	if standard {
		path = host.Join(host.Join("/", u.Home), ".ssh/authorized_keys")
	}
	found, have, err := t.Host.FollowSafely(path)
	if err != nil {
		return err
	}
	old, err := etc.Read(t.Host, found)
	if err != nil {
		return err
	}
	text := etc.Rewrite(old, func(lines []string) []string {
		if !present {
			return etc.Keep(lines, func(line string) bool { return authorizes(line, key) }, "")
		}
		return withKey(lines, key, t.Props, strings.Join(strings.Fields(t.Name), " "), func(options string) bool {
			return declaredByPeer(t, key, options)
		})
	})
	if text == old && !present {
		return nil
	}
	if err := checkPruning(t, access.Removal{Rewritten: map[string]string{path: text}}); err != nil {
		return err
	}
	if standard && present {
		if err := secureFolder(t, u, path); err != nil {
			return err
		}
	} else if have.Exists() {
		own = host.Meta{}
	}
	// A file that root put there is meant to be beyond the user, and sshd takes it.
	if have.Exists() && have.UID == 0 && have.Mode&0o022 == 0 {
		own = host.Meta{}
	}
	return etc.Put(t, path, text, own)
}

// secureFolder makes ~/.ssh, or closes it if sshd would refuse it as open to others.
func secureFolder(t *providers.Turn, u host.User, file string) error {
	path, _ := host.Split(file)
	path, have, err := t.Host.FollowSafely(path)
	meta := host.Meta{UID: &u.UID, GID: &u.GID, Mode: new(uint32(0o700))}
	switch {
	case err != nil:
		return err
	case !have.Exists():
		if there, err := t.Host.Exists(host.Join("/", u.Home)); !there {
			return cmp.Or[error](err, &host.MissingError{Need: host.NeedFolder, Name: u.Home, Hint: "give the user manage_home = True"})
		}
		t.Propose(providers.Change{Summary: "create " + path, Op: host.Mkdir{Path: path, Meta: meta}})
	case have.Kind != host.Folder:
		return fmt.Errorf("cannot keep keys in %s: it is a %s, not a folder", path, have.Kind)
	case have.Mode&0o022 != 0:
		etc.Align(t, path, have, meta)
	}
	return nil
}

// A keyLine is what a line of authorized_keys has around its key.
type keyLine struct{ options, comment string }

func (l keyLine) text(key resources.PublicKey) string {
	return strings.TrimSpace(strings.Join([]string{l.options, key.Type, key.Data, l.comment}, " "))
}

// declaredByPeer reports whether another resource gives the key a line with these options, for
// other clients than this one's.
func declaredByPeer(t *providers.Turn, key resources.PublicKey, options string) bool {
	source := resources.KeySource(t.Props.Get("options").Strings())
	return slices.ContainsFunc(t.Peers(), func(peer providers.Resource) bool {
		theirs := peer.Props.Get("options")
		if peer.Removed || theirs.IsNull() || strings.Join(theirs.Strings(), ",") != options {
			return false
		}
		sameFile := peer.Props.Get("path").Str() == t.Props.Get("path").Str() &&
			(!t.Props.Get("path").IsNull() || peer.Props.Get("user").String() == t.Props.Get("user").String())
		other, _ := resources.ParsePublicKey(peer.Props.Get("key").Str()) // its own turn reports a bad one
		return sameFile && other.Data == key.Data && resources.KeySource(theirs.Strings()) != source
	})
}

// withKey returns lines with one for key. If props sets options, that is the key's only line but for those
// of which isPeers holds. Otherwise each line that the key has keeps its own. name is a new line's comment.
func withKey(lines []string, key resources.PublicKey, props *value.Map, name string, isPeers func(options string) bool) []string {
	options, comment := props.Get("options"), props.Get("comment")
	declared := func(l keyLine) keyLine {
		if !options.IsNull() {
			l.options = strings.Join(options.Strings(), ",")
		}
		if !comment.IsNull() || key.Comment != "" {
			l.comment = strings.TrimSpace(cmp.Or(comment.Str(), key.Comment))
		}
		return l
	}
	kept, found := make([]string, 0, len(lines)+1), false
	for _, line := range lines {
		have, isOurs := readKeyLine(line, key)
		if isOurs && declared(have).options != have.options && isPeers(have.options) {
			// sshd takes the first line that admits the client, so one that admits all comes last.
			if !found && !strings.Contains(strings.ToLower(","+have.options), `,from="`) {
				kept, found = append(kept, declared(keyLine{comment: name}).text(key)), true
			}
			kept = append(kept, line)
			continue
		}
		if isOurs && found && !options.IsNull() {
			continue
		}
		if isOurs && declared(have) != have {
			line = declared(have).text(key)
		}
		kept, found = append(kept, line), found || isOurs
	}
	if !found {
		kept = append(kept, declared(keyLine{comment: name}).text(key))
	}
	return kept
}

func authorizes(line string, key resources.PublicKey) bool {
	_, isOurs := readKeyLine(line, key)
	return isOurs
}

// readKeyLine parses a line of authorized_keys, if it is for key. A key that is
// only quoted, in an option or a comment, does not count.
func readKeyLine(line string, key resources.PublicKey) (keyLine, bool) {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "#") || !strings.Contains(line, key.Data) {
		return keyLine{}, false
	}
	for _, start := range []int{0, optionsEnd(line)} {
		if words := strings.Fields(line[start:]); len(words) >= 2 && words[0] == key.Type && words[1] == key.Data {
			_, comment, _ := strings.Cut(line[start:], key.Data)
			return keyLine{options: line[:start], comment: strings.TrimSpace(comment)}, true
		}
	}
	return keyLine{}, false
}

// optionsEnd returns the index of the first blank outside quotes, or the line's length.
func optionsEnd(line string) int {
	for i, quoted := 0, false; i < len(line); i++ {
		switch {
		case strings.HasPrefix(line[i:], `\"`):
			i++
		case line[i] == '"':
			quoted = !quoted
		case !quoted && (line[i] == ' ' || line[i] == '\t'):
			return i
		}
	}
	return len(line)
}
