package fetch

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"simmer/runner/fetch/signing"
)

// permitLasts bounds how long a Permit that somebody has copied is of any use.
const permitLasts = 24 * time.Hour

const rollbackKind = "rollback"

// A Permit is a signer's word that nodes may go back to older revisions, which they
// otherwise refuse. It may travel by any route. The older revision must be signed too.
type Permit struct {
	Message   string `json:"message"`
	Signature string `json:"signature"`
}

// terms are a Permit's message. They share a Release's namespace, and Kind tells the two apart.
type terms struct {
	Format int       `json:"format"`
	Kind   string    `json:"kind"`
	Time   time.Time `json:"time"`
	Until  time.Time `json:"until"`
	From   []string  `json:"from"`
	To     []string  `json:"to"`
}

// SignPermit lets a node that is on one of the revisions from take one of to, once. It lasts
// for a day, and for longer by extra.
func SignPermit(key ssh.Signer, from, to []string, now time.Time, extra time.Duration) (*Permit, error) {
	message := encode(terms{format, rollbackKind, now.UTC(), now.Add(permitLasts).Add(extra).UTC(), from, to})
	signature, err := signing.Sign(key, Namespace, []byte(message))
	if err != nil {
		return nil, err
	}
	return &Permit{message, string(signature)}, nil
}

// Claims returns the revisions that p, which may be nil, says that it leads from and to.
// They are empty once it has expired. It checks no signature.
func (p *Permit) Claims(now time.Time) (from, to []string) {
	var t terms
	if p == nil || decode([]byte(p.Message), &t) != nil || now.After(t.Until) {
		return nil, nil
	}
	return t.From, t.To
}

// excuse overrules why, if that refuses the revision id for its age and p, which may be
// nil, permits it. It then returns when p was signed.
func (s *Source) excuse(why error, p *Permit, m *memory, id string) (signed time.Time, err error) {
	if p == nil || m.Good == nil || !errors.Is(why, ErrRefused) {
		return signed, why
	}
	signers, err := s.signers()
	if err != nil || signers == nil {
		return signed, errors.Join(why, err)
	}
	var t terms
	now := time.Now()
	switch _, err = signers.Verify(Namespace, []byte(p.Message), []byte(p.Signature), now); {
	case err != nil:
	case decode([]byte(p.Message), &t) != nil || t.Kind != rollbackKind:
		err = errors.New("what it signs is no rollback")
	case !slices.Contains(t.From, m.Good.ID) || !slices.Contains(t.To, id):
		err = errors.New("it is for other revisions")
	case now.After(t.Until):
		err = fmt.Errorf("it expired at %s", t.Until.Format(time.RFC3339))
	case !t.Time.After(m.RolledBack):
		err = errors.New("this node has used it, or a later one")
	default:
		return t.Time, nil
	}
	return signed, refused("revision %s is older than this node's %s, and the rollback's permit does not hold: %w; sign the rollback again", id, m.Good.ID, err)
}
