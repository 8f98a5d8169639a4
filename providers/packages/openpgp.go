package packages

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"simmer/internal/diag"
)

// The OpenPGP packets that matter here. They are read here because ProtonMail/go-crypto
// sets up its curves at start-up, which every run would pay for.
const (
	secretKeyPacket    = 5
	publicKeyPacket    = 6
	secretSubkeyPacket = 7
)

var (
	errNotAKey   = errors.New("it is not an OpenPGP public key")
	errKeyCutOff = errors.New("the key is cut off or damaged")
)

// readPublicKeys returns OpenPGP public keys in binary form, whichever form data
// has, and the fingerprint of each primary key.
func readPublicKeys(data []byte) (packets []byte, fingerprints []string, err error) {
	packets = data
	if text := diag.Decode(data); text == "" || text[0]&0x80 == 0 { // a packet starts with that bit set
		if packets, err = dearmor(text); err != nil {
			return nil, nil, err
		}
	}
	for rest := packets; len(rest) > 0; {
		var tag byte
		var body []byte
		switch tag, body, rest, err = nextPacket(rest); {
		case err != nil:
			return nil, nil, err
		case tag == secretKeyPacket || tag == secretSubkeyPacket:
			return nil, nil, errors.New("it holds a secret key")
		case tag == publicKeyPacket && len(body) > 0:
			fingerprints = append(fingerprints, fingerprint(body))
		case len(fingerprints) == 0:
			return nil, nil, errNotAKey
		}
	}
	if len(fingerprints) == 0 {
		return nil, nil, errNotAKey
	}
	return packets, fingerprints, nil
}

func dearmor(text string) ([]byte, error) {
	var packets []byte
	for _, block := range strings.Split(text, "-----BEGIN PGP PUBLIC KEY BLOCK-----")[1:] {
		block, _, ended := strings.Cut(block, "-----END PGP PUBLIC KEY BLOCK-----")
		var encoded strings.Builder
		for line := range strings.Lines(block) {
			// Headers have a colon, and the checksum is "=" and four characters.
			if line = strings.TrimSpace(line); !strings.Contains(line, ":") && (len(line) != 5 || line[0] != '=') {
				encoded.WriteString(line)
			}
		}
		decoded, err := base64.StdEncoding.DecodeString(encoded.String())
		if err != nil || !ended {
			return nil, errKeyCutOff
		}
		packets = append(packets, decoded...)
	}
	return packets, nil
}

// nextPacket reads one packet, with a header in either of RFC 4880's formats.
func nextPacket(data []byte) (tag byte, body, rest []byte, err error) {
	var header [6]byte
	copy(header[:], data)
	var start, size uint64
	tag = header[0] & 0x3f
	switch {
	case header[0]&0x80 == 0:
		return 0, nil, nil, errKeyCutOff
	case header[0]&0x40 == 0:
		if tag&3 == 3 { // no length, which a key may not have
			return 0, nil, nil, errNotAKey
		}
		tag, start = tag>>2, 1+1<<(tag&3)
		for _, b := range header[1:start] {
			size = size<<8 | uint64(b)
		}
	case header[1] < 192:
		start, size = 2, uint64(header[1])
	case header[1] < 224:
		start, size = 3, uint64(header[1]-192)<<8+uint64(header[2])+192
	case header[1] == 255:
		start, size = 6, uint64(binary.BigEndian.Uint32(header[2:]))
	default: // a partial length, likewise
		return 0, nil, nil, errNotAKey
	}
	if start+size > uint64(len(data)) {
		return 0, nil, nil, errKeyCutOff
	}
	return tag, data[start : start+size], data[start+size:], nil
}

func fingerprint(key []byte) string {
	if version := key[0]; version > 4 {
		header := binary.BigEndian.AppendUint32([]byte{0x95 + version}, uint32(len(key)))
		return fmt.Sprintf("%X", sha256.Sum256(append(header, key...)))
	}
	header := binary.BigEndian.AppendUint16([]byte{0x99}, uint16(len(key)))
	return fmt.Sprintf("%X", sha1.Sum(append(header, key...)))
}
