// Package signing makes and checks OpenSSH's detached signatures, the ones of
// "ssh-keygen -Y sign" and of git, against an allowed_signers file.
package signing

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"simmer/internal/diag"
)

// A bareSigner hides a certificate, with which sshsig would let an RSA key sign by SHA-1.
type bareSigner struct{ ssh.AlgorithmSigner }

func (s bareSigner) PublicKey() ssh.PublicKey { return bare(s.AlgorithmSigner.PublicKey()) }

// Sign returns the armoured signature of message. The namespace keeps a signature
// that was made for one purpose from serving another.
func Sign(key ssh.Signer, namespace string, message []byte) ([]byte, error) {
	signer := key
	if chooser, ok := key.(ssh.AlgorithmSigner); ok {
		signer = bareSigner{chooser}
	}
	signature, err := sshsig.Sign(bytes.NewReader(message), signer, sshsig.HashSHA512, namespace)
	if err != nil {
		return nil, fmt.Errorf("cannot sign: %w", err)
	}
	signature.PublicKey = key.PublicKey()
	return sshsig.Armor(signature), nil
}

// signedBy returns the key that made a signature, if the signature fits the message.
func signedBy(namespace string, message, armoured []byte) (ssh.PublicKey, error) {
	if len(bytes.TrimSpace(armoured)) == 0 {
		return nil, errors.New("it is not signed")
	}
	s, err := sshsig.Unarmor([]byte(diag.Decode(armoured)))
	switch {
	case err != nil:
		return nil, errors.New("its signature is cut off, is not an SSH signature, or uses SHA-1")
	case s.Namespace != namespace:
		return nil, fmt.Errorf("it is signed for the namespace %q, not %q", s.Namespace, namespace)
	case s.Signature.Format == ssh.KeyAlgoRSA || s.Signature.Format == "ssh-dss":
		return nil, errors.New("its signature uses SHA-1")
	case sshsig.Verify(bytes.NewReader(message), s, s.PublicKey, s.HashAlgorithm, namespace) != nil:
		return s.PublicKey, errors.New("it was altered after it was signed")
	}
	return s.PublicKey, nil
}

// bare returns the key inside a certificate, or else the key itself.
func bare(key ssh.PublicKey) ssh.PublicKey {
	if cert, ok := key.(*ssh.Certificate); ok {
		return cert.Key
	}
	return key
}

func same(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }
