package signing

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"simmer/internal/diag"
)

// Signers are the keys that a machine trusts.
type Signers struct {
	file    string
	entries []signer
}

// A signer is one line of an allowed_signers file.
type signer struct {
	principals    string
	key           ssh.PublicKey
	authority     bool
	namespaces    string
	after, before time.Time
}

// ReadSigners reads an allowed_signers file, which ssh-keygen(1) describes.
func ReadSigners(file string) (*Signers, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the trusted signers: %w", err)
	}
	return ParseSigners(file, data)
}

// ParseSigners is ReadSigners for a file that has been read.
func ParseSigners(file string, data []byte) (*Signers, error) {
	const hint = "Write a name and then the public key, as in: ops@example.com ssh-ed25519 AAAA..."
	text, err := diag.Text(file, data)
	if err != nil {
		return nil, err
	}
	s := &Signers{file: file}
	var faults diag.List
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		entry, err := parseSigner(line)
		if err != nil {
			faults.Add(diag.New(diag.At(file, i+1, 0), "invalid signer", "This line %v.", err).WithHint(hint))
			break // a private key, named by mistake, would give one for each line
		}
		s.entries = append(s.entries, entry)
	}
	if len(s.entries)+len(faults) == 0 {
		faults.Add(diag.New(diag.Pos{File: file}, "no signers", "The file names no key, so everything would be refused.").WithHint(hint))
	}
	return s, faults.Err()
}

func parseSigner(line string) (s signer, err error) {
	var rest string
	if quoted, ok := strings.CutPrefix(line, `"`); ok {
		s.principals, rest, _ = strings.Cut(quoted, `"`)
	} else {
		s.principals, rest, _ = strings.Cut(strings.ReplaceAll(line, "\t", " "), " ")
	}
	if strings.Contains(s.principals, `"`) || strings.EqualFold(s.principals, "cert-authority") {
		return s, errors.New("starts with an option or a stray quote, where the name belongs")
	}
	var options []string
	if s.key, _, options, _, err = ssh.ParseAuthorizedKey([]byte(rest)); err != nil {
		return s, errors.New("has no public key after a name")
	}
	return s, s.setOptions(options)
}

// setOptions refuses what ssh-keygen does, since the wrong guess would widen the trust.
func (s *signer) setOptions(options []string) (err error) {
	s.namespaces = "*"
	seen := map[string]bool{}
	for _, option := range options {
		name, text, hasValue := strings.Cut(option, "=")
		name, text = strings.ToLower(name), strings.Trim(text, `"`)
		switch {
		case seen[name] && hasValue:
			err = fmt.Errorf("has the option %q twice", name)
		case name == "cert-authority" && hasValue:
			err = errors.New(`gives "cert-authority" a value, and it takes none`)
		case name == "cert-authority":
			s.authority = true
		case name == "namespaces":
			s.namespaces = text
		case name == "valid-after":
			s.after, err = parseTime(text)
		case name == "valid-before":
			s.before, err = parseTime(text)
		default:
			err = fmt.Errorf("has the unknown option %q", name)
		}
		if err != nil {
			return err
		}
		seen[name] = true
	}
	if !s.before.IsZero() && !s.before.After(s.after) {
		return errors.New(`has a "valid-before" that is not later than its "valid-after"`)
	}
	return nil
}

func parseTime(text string) (time.Time, error) {
	zone := time.Local
	digits, utc := strings.CutSuffix(strings.Replace(strings.ToUpper(text), "UTC", "Z", 1), "Z")
	if utc {
		zone = time.UTC
	}
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if t, err := time.ParseInLocation(layout, digits, zone); err == nil && t.Unix() > 0 {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("has the time %q, which is not YYYYMMDD[HHMM[SS]][Z], after 1970", text)
}

// Verify returns the name of the signer who signed message, among those trusted at
// the given time. Its error says what is wrong with "it", the message.
func (s *Signers) Verify(namespace string, message, signature []byte, at time.Time) (string, error) {
	key, err := signedBy(namespace, message, signature)
	if err != nil {
		return "", err
	}
	why := "is not in " + s.file
	for _, entry := range s.entries {
		name := entry.vouches(key, at)
		switch {
		case name == "":
		case !matchesAnyone(entry.principals):
			why = s.file + " allows for no name"
		case !matches(entry.namespaces, namespace):
			why = fmt.Sprintf("%s does not allow the namespace %q", s.file, namespace)
		case at.Before(entry.after) || !entry.before.IsZero() && at.After(entry.before):
			why = s.file + " does not allow at this time"
		default:
			return name, nil
		}
	}
	return "", fmt.Errorf("it is signed by the key %s, which %s", ssh.FingerprintSHA256(bare(key)), why)
}

// vouches returns the name under which s knows a key, or "".
func (s signer) vouches(key ssh.PublicKey, at time.Time) string {
	if !s.authority {
		if same(s.key, key) {
			return s.principals
		}
		return ""
	}
	cert, ok := key.(*ssh.Certificate)
	if !ok || cert.CertType != ssh.UserCert || !same(cert.SignatureKey, s.key) {
		return ""
	}
	checker := ssh.CertChecker{Clock: func() time.Time { return at }}
	for _, name := range cert.ValidPrincipals {
		if matches(s.principals, name) && checker.CheckCert(name, cert) == nil {
			return name
		}
	}
	return ""
}

// matches applies one of OpenSSH's pattern lists, in which "!" excludes.
func matches(patterns, name string) (found bool) {
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "/", "\x00")
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		if ok, _ := path.Match(literal.Replace(pattern), strings.ReplaceAll(name, "/", "\x00")); ok && excludes {
			return false
		} else if ok {
			found = true
		}
	}
	return found
}

// matchesAnyone reports whether some name matches a pattern list. It tries each pattern
// with its wildcards filled in by a character that no exclusion spells out.
func matchesAnyone(patterns string) bool {
	fill := strings.NewReplacer("*", "\x01", "?", "\x01")
	for pattern := range strings.SplitSeq(patterns, ",") {
		if pattern != "" && pattern[0] != '!' && matches(patterns, fill.Replace(pattern)) {
			return true
		}
	}
	return false
}
