package packages

import (
	"encoding/binary"
	"slices"
	"time"
)

// From RFC 4880: packets, kinds of signature, and a signature's subpackets.
const (
	signaturePacket    = 2
	publicSubkeyPacket = 14

	firstCertification = 0x10
	lastCertification  = 0x13
	subkeyBinding      = 0x18
	directKeySignature = 0x1f

	signedAtSubpacket = 2
	lifetimeSubpacket = 9
	keyFlagsSubpacket = 27
	maySign           = 0x02 // among the key flags
)

// A keyTerm is what the newest self-signature says of a key or subkey. Times are Unix seconds.
type keyTerm struct {
	created, signedAt, lifetime int64
	signs                       bool
}

func (k keyTerm) expired(now time.Time) bool {
	return k.lifetime != 0 && k.created+k.lifetime <= now.Unix()
}

// hasExpired reports whether the one key in packets has expired, or each of its signing subkeys
// has. It only decides whether to ask for a newer copy, so it verifies no signature.
func hasExpired(packets []byte, now time.Time) bool {
	var terms []keyTerm
	for len(packets) > 0 {
		tag, body, rest, err := nextPacket(packets)
		if err != nil {
			return false
		}
		packets = rest
		switch {
		case len(body) < 6:
		case tag == publicKeyPacket || tag == publicSubkeyPacket:
			terms = append(terms, keyTerm{created: int64(binary.BigEndian.Uint32(body[1:]))})
		case tag == signaturePacket && len(terms) > 0:
			terms[len(terms)-1].take(body)
		}
	}
	if len(terms) == 0 {
		return false
	}
	signers := slices.DeleteFunc(terms[1:], func(k keyTerm) bool { return !k.signs })
	return terms[0].expired(now) || len(signers) > 0 && !slices.ContainsFunc(signers, func(k keyTerm) bool { return !k.expired(now) })
}

// take goes by a signature if it is the newest. Only a key's own signatures give it flags or a lifetime.
func (k *keyTerm) take(signature []byte) {
	kind := signature[1]
	if kind != subkeyBinding && kind != directKeySignature && (kind < firstCertification || kind > lastCertification) {
		return
	}
	subpackets := hashedSubpackets(signature)
	number := func(tag byte) int64 {
		if len(subpackets[tag]) != 4 {
			return 0
		}
		return int64(binary.BigEndian.Uint32(subpackets[tag]))
	}
	flags := subpackets[keyFlagsSubpacket]
	if len(flags) == 0 && number(lifetimeSubpacket) == 0 || number(signedAtSubpacket) < k.signedAt {
		return
	}
	k.signedAt, k.lifetime = number(signedAtSubpacket), number(lifetimeSubpacket)
	k.signs = len(flags) > 0 && flags[0]&maySign != 0
}

// hashedSubpackets returns, by tag, those of a signature of version 4 or 6.
func hashedSubpackets(signature []byte) map[byte][]byte {
	var data []byte
	var size int
	switch {
	case signature[0] == 4:
		size, data = int(binary.BigEndian.Uint16(signature[4:])), signature[6:]
	case signature[0] == 6 && len(signature) >= 8:
		size, data = int(binary.BigEndian.Uint32(signature[4:])&0xffffff), signature[8:]
	}
	data = data[:min(size, len(data))]
	found := map[byte][]byte{}
	for len(data) > 1 && data[0] != 255 { // one with a longer length is none that matters here
		start, length := 1, int(data[0])
		if length >= 192 {
			start, length = 2, (length-192)<<8+int(data[1])+192
		}
		if length == 0 || start+length > len(data) {
			break
		}
		found[data[start]&0x7f] = data[start+1 : start+length]
		data = data[start+length:]
	}
	return found
}
