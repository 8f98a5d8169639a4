package packages

import (
	"context"
	"log/slog"
	"time"

	"simmer/providers"
	"simmer/resources"
)

// AptKeyProvider returns a subclass of download, the provider of remote_file.
func AptKeyProvider(download *providers.Provider) *providers.Provider {
	return &providers.Provider{
		Name: "apt_key", Provides: []string{"remote_file"}, Parent: download,
		Doc: "Downloads an OpenPGP key only while the file lacks it, or holds an expired copy. " +
			"`apt_repository` uses it for a key that is named by its fingerprint.",
		Extra:   resources.Schema{{Name: "fingerprint", Kind: resources.String, Doc: "The key's whole fingerprint, in upper case."}},
		Actions: map[string]providers.Action{"create": createAptKey},
	}
}

func createAptKey(ctx context.Context, t *providers.Turn) error {
	path := t.Props.Get("path").Str()
	data, _ := t.Host.ReadFile(path) // the download reports what is wrong with the file
	packets, fingerprints, err := readPublicKeys(data)
	if err != nil || len(fingerprints) != 1 || fingerprints[0] != t.Extra.Get("fingerprint").Str() {
		return t.Super(ctx)
	}
	if !hasExpired(packets, time.Now()) {
		return nil
	}
	// The copy is still the declared key, and apt may have no need of the part that has expired.
	if err := t.Super(ctx); err != nil {
		if ctx.Err() != nil {
			return err
		}
		t.Log(slog.LevelWarn, "the key "+fingerprints[0]+" has expired: "+err.Error())
	} else if !t.Proposed() && !t.ReadBack {
		t.Log(slog.LevelWarn, "the key "+fingerprints[0]+" has expired, and the key server has no newer copy")
	}
	return nil
}
