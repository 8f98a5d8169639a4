// Package signing makes and checks OpenSSH's detached signatures, the ones of
// "ssh-keygen -Y sign" and of git, against an allowed_signers file.
package signing

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/pem"
	"errors"
	"fmt"

	"golang.org/x/crypto/ssh"
)

const (
	magic  = "SSHSIG"
	armour = "SSH SIGNATURE"
)

// An envelope is what follows the magic in a signature.
type envelope struct {
	Version   uint32
	Key       []byte
	Namespace string
	Reserved  string
	Hash      string
	Signature []byte
}

// covered returns the bytes that the key signs.
func (e *envelope) covered(message []byte) ([]byte, error) {
	var sum []byte
	switch e.Hash {
	case "sha512":
		sum = new(sha512.Sum512(message))[:]
	case "sha256":
		sum = new(sha256.Sum256(message))[:]
	default:
		return nil, fmt.Errorf("its signature uses the unknown hash %q", e.Hash)
	}
	return append([]byte(magic), ssh.Marshal(struct {
		Namespace, Reserved, Hash string
		Sum                       []byte
	}{e.Namespace, e.Reserved, e.Hash, sum})...), nil
}

// Sign returns the armoured signature of message. The namespace keeps a signature
// that was made for one purpose from serving another.
func Sign(key ssh.Signer, namespace string, message []byte) ([]byte, error) {
	e := envelope{Version: 1, Key: key.PublicKey().Marshal(), Namespace: namespace, Hash: "sha512"}
	covered, err := e.covered(message)
	if err != nil {
		return nil, err
	}
	var signature *ssh.Signature
	if chooser, ok := key.(ssh.AlgorithmSigner); ok && bare(key.PublicKey()).Type() == ssh.KeyAlgoRSA {
		signature, err = chooser.SignWithAlgorithm(rand.Reader, covered, ssh.KeyAlgoRSASHA512) // the default is SHA-1
	} else {
		signature, err = key.Sign(rand.Reader, covered)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot sign: %w", err)
	}
	e.Signature = ssh.Marshal(signature)
	return pem.EncodeToMemory(&pem.Block{Type: armour, Bytes: append([]byte(magic), ssh.Marshal(e)...)}), nil
}

// signedBy returns the key that made a signature, if the signature fits the message.
func signedBy(namespace string, message, armoured []byte) (ssh.PublicKey, error) {
	if len(bytes.TrimSpace(armoured)) == 0 {
		return nil, errors.New("it is not signed")
	}
	errMalformed := errors.New("its signature is cut off, or is not an SSH signature")
	block, _ := pem.Decode(bytes.TrimPrefix(armoured, []byte("\ufeff")))
	if block == nil || block.Type != armour {
		return nil, errMalformed
	}
	var e envelope
	var signature ssh.Signature
	body, ok := bytes.CutPrefix(block.Bytes, []byte(magic))
	if !ok || ssh.Unmarshal(body, &e) != nil || e.Version != 1 || ssh.Unmarshal(e.Signature, &signature) != nil {
		return nil, errMalformed
	}
	key, err := ssh.ParsePublicKey(e.Key)
	switch {
	case err != nil:
		return nil, errMalformed
	case e.Namespace != namespace:
		return nil, fmt.Errorf("it is signed for the namespace %q, not %q", e.Namespace, namespace)
	case signature.Format == ssh.KeyAlgoRSA || signature.Format == "ssh-dss":
		return nil, errors.New("its signature uses SHA-1")
	}
	covered, err := e.covered(message)
	if err == nil && key.Verify(covered, &signature) != nil {
		err = errors.New("it was altered after it was signed")
	}
	return key, err
}

// bare returns the key inside a certificate, or else the key itself.
func bare(key ssh.PublicKey) ssh.PublicKey {
	if cert, ok := key.(*ssh.Certificate); ok {
		return cert.Key
	}
	return key
}

func same(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }
