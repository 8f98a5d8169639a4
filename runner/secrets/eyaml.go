package secrets

import (
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/smallstep/pkcs7"
	"golang.org/x/crypto/ssh"

	"simmer/internal/diag"
	"simmer/runner/plan"
)

var (
	eyamlToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`ENC\[(?:(\w+),)?([^\]]*)(\]?)`) })
	hieraCall  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%\{(?:literal\(["']([^"']+)["']\)|[^}]*)\}`) })
)

// SplitEyaml splits a string of Hiera's data at each ENC[...]. Plain text, which may be empty, is at
// the even places of the result, and ciphertext in Base64 at the odd ones. bare says that
// ENC[...] without a method counts too, as it does in a level that names eyaml.
func SplitEyaml(text string, bare bool) (parts []string, err error) {
	at := 0
	for _, match := range eyamlToken().FindAllStringSubmatchIndex(text, -1) {
		method := ""
		if match[2] >= 0 {
			method = text[match[2]:match[3]]
		}
		ciphertext := strings.Join(strings.Fields(text[match[4]:match[5]]), "")
		_, damage := parseEnvelope(ciphertext)
		switch {
		case method == "" && (!bare || damage != nil):
			continue
		case method != "" && !strings.EqualFold(method, "PKCS7"):
			return nil, fmt.Errorf("it is encrypted by the method %s", method)
		case damage != nil || match[6] == match[7]:
			return nil, errors.New("its ciphertext is damaged or cut short")
		}
		parts, at = append(parts, text[at:match[0]], ciphertext), match[1]
	}
	return append(parts, text[at:]), nil
}

// Chomp takes one line ending off text, as Ruby's method does.
func Chomp(text string) string { return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r") }

// errDamaged stands for the library's panics, since it trusts the lengths in what it is given.
var errDamaged = errors.New("its ciphertext is damaged")

func parseEnvelope(ciphertext string) (envelope *pkcs7.PKCS7, err error) {
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
	}()
	der, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(ciphertext, "="))
	if err != nil {
		return nil, err
	}
	return pkcs7.Parse(der)
}

// eyamlKeys are what some PEM files hold.
type eyamlKeys struct {
	private      []crypto.PrivateKey
	certificates []*x509.Certificate
	tried        []string
}

func (k *Keys) eyamlKeys(s plan.Secret) *eyamlKeys {
	files := k.EyamlKeys
	if len(files) == 0 {
		files = s.KeyFiles
	}
	if len(files) == 0 {
		for _, dir := range []string{"/etc/puppetlabs/puppet/eyaml", "keys"} {
			files = append(files, dir+"/private_key.pkcs7.pem", dir+"/public_key.pkcs7.pem")
		}
	}
	id := strings.Join(files, "\x00")
	if k.eyaml[id] == nil {
		if k.eyaml == nil {
			k.eyaml = map[string]*eyamlKeys{}
		}
		k.eyaml[id] = readEyamlKeys(files)
	}
	return k.eyaml[id]
}

func readEyamlKeys(files []string) *eyamlKeys {
	keys := &eyamlKeys{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			keys.tried = append(keys.tried, fmt.Sprintf("%s (%v)", file, errors.Unwrap(err)))
			continue
		}
		keys.tried = append(keys.tried, file)
		for block, rest := pem.Decode([]byte(diag.Decode(data))); block != nil; block, rest = pem.Decode(rest) {
			if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
				keys.certificates = append(keys.certificates, certificate)
			}
			if key, err := ssh.ParseRawPrivateKey(pem.EncodeToMemory(block)); err == nil {
				keys.private = append(keys.private, key)
			}
		}
	}
	return keys
}

func (keys *eyamlKeys) decrypt(envelope *pkcs7.PKCS7) (plain []byte, err error) {
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
	}()
	for _, certificate := range keys.certificates {
		for _, key := range keys.private {
			plain, err := envelope.Decrypt(certificate, key)
			if err == nil {
				return plain, nil
			}
		}
	}
	return nil, fmt.Errorf("no key here fits\n  the files tried:\n    %s\n"+
		"  Name eyaml's private key and its certificate with --eyaml-keys", strings.Join(keys.tried, "\n    "))
}

func (k *Keys) openEyaml(s plan.Secret) (string, error) {
	envelope, err := parseEnvelope(s.Ciphertext)
	if err != nil {
		return "", err
	}
	plain, err := k.eyamlKeys(s).decrypt(envelope)
	if err != nil {
		return "", err
	}
	text := string(plain)
	if s.Chomp {
		text = Chomp(text)
	}
	// Puppet interpolates what it has decrypted. By now only an escape can be obeyed.
	for _, match := range hieraCall().FindAllStringSubmatch(text, -1) {
		if match[1] == "" && match[0] != "%{}" {
			return "", errors.New(`it holds "%{...}", which Puppet would interpolate. ` +
				`Move that outside ENC[...], or write a percent sign as %{literal('%')}`)
		}
	}
	return hieraCall().ReplaceAllString(text, "$1"), nil
}
