package files

import (
	"crypto/sha512"
	"encoding/hex"
	"io"
	"strings"

	"simmer/providers/host"
)

// A Checksum is a SHA-256 or a SHA-512, in lower-case hex. "" stands for none.
type Checksum string

// ParseChecksum reads one that the compiler has checked.
func ParseChecksum(text string) Checksum {
	return Checksum(strings.ToLower(text[strings.Index(text, ":")+1:]))
}

// Of returns the checksum of some content, of the same sort as c.
func (c Checksum) Of(view *host.View, content host.Content) (Checksum, error) {
	if len(c) != hex.EncodedLen(sha512.Size) {
		digest, err := view.Digest(content)
		return ParseChecksum(digest), err
	}
	r, err := content.Open()
	if err != nil {
		return "", err
	}
	defer func() { _ = r.Close() }()
	h := sha512.New()
	_, err = io.Copy(h, r)
	return Checksum(hex.EncodeToString(h.Sum(nil))), err
}
