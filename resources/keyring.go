package resources

import (
	"strings"

	"simmer/internal/value"
	"simmer/resources/claim"
)

func aptKeyringType() *Type {
	return &Type{
		Name: "apt_keyring",
		Doc: "Gathers OpenPGP public keys, armored or not, into a binary keyring that a source's `Signed-By` can name. " +
			"What is not a whole public key, such as a web server's error page, is refused. `apt_repository` uses it.",
		Actions: []Action{{"create", "Writes the keyring."}, {"delete", "Removes it."}},
		Removes: []string{"delete"},
		Props: Schema{
			{Name: "path", Kind: Path, FromName: true, Doc: "The keyring. apt wants its name to end in `.gpg`."},
			{Name: "source", Kind: Path | List, Of: Path, Doc: "A file on the machine that holds keys, or a list of them."},
			{Name: "fingerprint", Kind: String | List, Of: String, Coerce: plainFingerprints, Check: checkFingerprints, Doc: "The whole fingerprint of the only key that `source` may hold, or a list with one for each file, where `None` means any."},
			{Name: "content", Kind: String | List, Of: String, Doc: "An armored key, or a list of them."},
		},
		Validate: func(d *Draft) {
			sources, fingerprints := len(d.Props.Get("source").Items()), len(d.Props.Get("fingerprint").Items())
			if fingerprints > 0 && fingerprints != sources {
				d.Fail("fingerprint", "Give one for each file, with None for any.", "%s names %d files and %d fingerprints.", d.Label, sources, fingerprints)
			}
			if sources+len(d.Props.Get("content").Items()) == 0 && d.Actions[0] == "create" {
				d.Fail("source", `Set "source" or "content".`, "%s has no key.", d.Label)
			}
		},
		Manages: managesKeyring,
		Example: `apt_keyring("/etc/apt/keyrings/shop.gpg", source = "/srv/keys/shop.asc")`,
	}
}

// plainFingerprints takes them as gpg prints them too, with spaces or "0x".
func plainFingerprints(v value.Value) (value.Value, error) {
	v, _ = blankForNone(v)
	items := make([]value.Value, len(v.Items()))
	for i, item := range v.Items() {
		items[i] = item
		if item.Kind() == value.StringKind {
			items[i] = value.String(strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(item.Str(), " ", "")), "0X"))
		}
	}
	return value.List(items...), nil
}

func checkFingerprints(v value.Value) error {
	for _, text := range v.Strings() {
		if text != "" && (len(text) != 40 && len(text) != 64 || strings.Trim(text, "0123456789ABCDEF") != "") {
			return &Mismatch{Problem: "must be a whole fingerprint, not " + text, Hint: "Give all 40 digits: anyone can make a key with the same short id."}
		}
	}
	return nil
}

func managesKeyring(r Declared) []claim.Claim {
	keyring := r.claim(claim.Owns, claim.File, "path", "content")
	return append([]claim.Claim{keyring}, r.each(claim.Uses, claim.File, "source", "")...)
}
