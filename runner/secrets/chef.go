package secrets

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/plan"
)

// IsChefEncrypted reports whether v is a value of a data bag's item that Chef has encrypted.
func IsChefEncrypted(v value.Value) bool {
	return !v.Map().Get("encrypted_data").IsNull() && !v.Map().Get("iv").IsNull()
}

// A chefValue is one encrypted value. Versions 1 and 2 are AES-256-CBC, and 2 adds an HMAC.
// Version 3 is AES-256-GCM. In each, the AES key is the SHA-256 of the shared secret.
type chefValue struct {
	version       int64
	signed        string // the data in Base64 as written, which the HMAC covers
	data, iv, tag []byte
}

// CheckChefValue returns an error unless v, which IsChefEncrypted, is whole and of a known version.
func CheckChefValue(key string, v value.Value) error {
	_, err := parseChefValue(v)
	if err != nil {
		return diag.New(v.Origin, "invalid encrypted data bag item", "%q cannot be read: %v.", key, err).
			WithHint("Put back an earlier version, or encrypt the item again with knife.")
	}
	return nil
}

func parseChefValue(v value.Value) (c chefValue, err error) {
	m := v.Map()
	field := func(name string) []byte {
		data, damage := base64.StdEncoding.DecodeString(m.Get(name).Str())
		if damage != nil || len(data) == 0 {
			err = fmt.Errorf("its %s is missing or is not Base64", name)
		}
		return data
	}
	c = chefValue{version: m.Get("version").Int(), signed: m.Get("encrypted_data").Str(), data: field("encrypted_data"), iv: field("iv")}
	wanted, whole := "aes-256-cbc", len(c.iv) == aes.BlockSize && len(c.data)%aes.BlockSize == 0
	switch c.version {
	case 1:
	case 2:
		c.tag = field("hmac")
	case 3:
		const nonceSize = 12
		c.tag = field("auth_tag")
		wanted, whole = "aes-256-gcm", len(c.iv) == nonceSize
	default:
		return c, fmt.Errorf("its version is %s, not 1, 2 or 3", m.Get("version").Brief())
	}
	switch {
	case err != nil:
		return c, err
	case m.Get("cipher").Str() != wanted:
		return c, fmt.Errorf("its cipher is %s, not %s", m.Get("cipher").Brief(), wanted)
	case !whole:
		return c, errDamaged
	}
	return c, nil
}

// decrypt returns the value, and whether the secret fits.
func (c chefValue) decrypt(secret []byte) (value.Value, bool) {
	if c.version == 2 {
		mac := hmac.New(sha256.New, secret)
		mac.Write([]byte(c.signed))
		if !hmac.Equal(mac.Sum(nil), c.tag) {
			return value.Value{}, false
		}
	}
	key := sha256.Sum256(secret)
	block, _ := aes.NewCipher(key[:]) // the size is right
	var plain []byte
	if c.version == 3 {
		gcm, _ := cipher.NewGCM(block)                                // it fails only for another cipher
		plain, _ = gcm.Open(nil, c.iv, append(c.data, c.tag...), nil) // nothing is no JSON either
	} else {
		plain = make([]byte, len(c.data))
		cipher.NewCBCDecrypter(block, c.iv).CryptBlocks(plain, c.data)
		padding := plain[len(plain)-1:]
		plain = bytes.TrimSuffix(plain, bytes.Repeat(padding, int(padding[0])))
	}
	wrapper, err := value.ParseJSON("", plain)
	v, found := wrapper.Map().Lookup("json_wrapper")
	return v, err == nil && found
}

func (k *Keys) decryptChef(s plan.Secret) (value.Value, error) {
	stored, err := value.ParseJSON(s.Name, []byte(s.Ciphertext))
	if err != nil {
		return stored, err
	}
	c, err := parseChefValue(stored)
	if err != nil {
		return stored, err
	}
	files := k.DataBagSecrets
	if len(files) == 0 {
		files = []string{"/etc/chef/encrypted_data_bag_secret", "/etc/cinc/encrypted_data_bag_secret"}
	}
	var tried []string
	for _, file := range files {
		secret, err := os.ReadFile(file)
		if err != nil {
			tried = append(tried, fmt.Sprintf("%s (%v)", file, errors.Unwrap(err)))
			continue
		}
		tried = append(tried, file)
		v, fits := c.decrypt(bytes.Trim(secret, "\x00\t\n\v\f\r "))
		if fits {
			return v, nil
		}
	}
	return value.Value{}, fmt.Errorf("no key here fits, or it is damaged\n  the files tried:\n    %s\n"+
		"  Name Chef's shared secret with --data-bag-secret", strings.Join(tried, "\n    "))
}

// openChef returns the part of a value that s names, as text. No error tells anything of the value.
func (k *Keys) openChef(s plan.Secret) (string, error) {
	v, err := k.decryptChef(s)
	if err != nil {
		return "", err
	}
	for _, key := range s.Path {
		inner, found := v.Map().Lookup(key)
		i, err := strconv.Atoi(key)
		if items := v.List(); err == nil && -len(items) <= i && i < len(items) {
			inner, found = items[(i+len(items))%len(items)], true
		}
		if !found {
			return "", fmt.Errorf("it has no key %q", key)
		}
		v = inner
	}
	switch isFalse := v.IsNull() || v.Equal(value.Bool(false)); {
	case s.TakenAsTrue && isFalse:
		return "", errors.New("code has taken it to be true, and it is not. Keep what decides a condition in an item that is not encrypted")
	case s.TakenAsSet && v.IsNull():
		return "", errors.New("code has taken it to be set, and it is null. Keep what decides a condition in an item that is not encrypted")
	case s.TakenAsTrue, s.TakenAsSet:
		return "", nil
	case v.IsNull():
		return "", nil
	case v.Kind() == value.ListKind || v.Kind() == value.MapKind:
		return "", fmt.Errorf(`it is a %s, and is used as text. Name a part of it, as in item["db"]["password"]`, v.Kind())
	}
	return v.String(), nil
}
