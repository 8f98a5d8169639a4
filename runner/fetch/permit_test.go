package fetch

import (
	"testing"
	"time"

	"simmer/runner/fetch/signing"
)

func (b *bench) permit(from, to string, signed time.Time) *Permit {
	key, err := signing.OpenKey(b.Context(), b.dir+"/key")
	b.must(err)
	p, err := SignPermit(key, []string{from}, []string{to}, signed, 0)
	b.must(err)
	return p
}

func TestAPermitLetsANodeGoBackOnce(t *testing.T) {
	b := gitBench(t)
	b.trust()
	now := time.Now()
	stranger := b.permit("", "", now)
	b.trust()
	unsigned := b.push("01", "unsigned")
	older, old, newest := b.push("02", "older", "-S"), b.push("03", "old", "-S"), b.push("04", "new", "-S")
	b.fresh("new")
	refuses := func(pin string, p *Permit, words string) {
		t.Helper()
		b.fails(b.gives(Use{Pin: pin, Permit: p, Persist: true}, "new").Stale, ErrRefused, words)
	}
	good := b.permit(newest, old, now)
	refuses(old, nil, "is older")
	refuses(old, stranger, "permit does not hold")
	refuses(old, &Permit{good.Message + " ", good.Signature}, "altered")
	refuses(older, good, "for other revisions")
	refuses(old, b.permit(older, old, now), "for other revisions")
	refuses(old, b.permit(newest, old, now.Add(-25*time.Hour)), "expired")
	refuses(unsigned, b.permit(newest, unsigned, now), "not signed")

	b.gives(Use{Pin: old, Permit: good, DryRun: true}, "old") // which does not use it up
	b.gives(Use{Pin: old, Permit: good}, "old")
	b.gives(Use{Pin: old}, "old")
	b.gives(Use{Pin: newest}, "new")
	refuses(old, good, "has used it")
}
