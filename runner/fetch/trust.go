package fetch

import (
	"time"

	"simmer/runner/fetch/signing"
)

// A proof is a signed message that covers a revision: a release, a commit or a tag. It is
// kept, so that the revision can be checked again when the trusted signers change.
type proof struct {
	Namespace string    `json:"namespace"`
	Message   []byte    `json:"message"`
	Signature []byte    `json:"signature"`
	Checked   time.Time `json:"checked"` // a key that expires later does not undo it
}

func (p *proof) verify(signers *signing.Signers) (name string, err error) {
	if p == nil {
		return "", refused("it was fetched before signers were trusted, and is not known to be signed")
	}
	if name, err = signers.Verify(p.Namespace, p.Message, p.Signature, p.Checked); err != nil {
		return "", refused("%w", err)
	}
	return name, nil
}

func (p *proof) same(other *proof) bool {
	if p == nil || other == nil {
		return p == other
	}
	return string(p.Signature) == string(other.Signature)
}

// prove returns the proof that a trusted key signed message.
func prove(signers *signing.Signers, namespace string, message, signature []byte) (*proof, error) {
	p := &proof{Namespace: namespace, Message: message, Signature: signature, Checked: time.Now().UTC().Truncate(time.Second)}
	_, err := p.verify(signers)
	return p, err
}

// newest is the highest serial that the node has taken. It is one for all sources, or a
// copy of an old release in a new place would pass.
type newest struct {
	Format int    `json:"format"`
	Serial int64  `json:"serial"`
	Hash   string `json:"hash"`
}

// release returns what p signs, or nil if that is no release.
func (p *proof) release() *Release {
	if p == nil || p.Namespace != Namespace {
		return nil
	}
	r, _ := ParseRelease(p.Message) // it was parsed before it was kept
	return r
}

func (s *Source) checkSerial(p *proof) error {
	r := p.release()
	if r == nil || s.spec.Signers == "" {
		return nil
	}
	var have newest
	switch err := readRecord(s.store.path("serial.json"), &have); {
	case err != nil:
		return err
	case r.Serial < have.Serial:
		return refused("its serial %d is older than this node's %d; to roll back, publish the old content under a newer serial", r.Serial, have.Serial)
	case r.Serial == have.Serial && r.Hash != have.Hash:
		return refused("this node has other content under its serial %d; publish it under a newer one", r.Serial)
	}
	return nil
}

func (s *Source) setSerial(p *proof) error {
	if r := p.release(); r != nil {
		return writeRecord(s.store.path("serial.json"), newest{format, r.Serial, r.Hash})
	}
	return nil
}
