package resources

import (
	"simmer/internal/value"
	"simmer/resources/claim"
)

func aptSourceType() *Type {
	return &Type{
		Name: "apt_source",
		Doc: "Writes a deb822 file of apt's sources, once apt has shown that it can read it along with the others. " +
			"The user and password of each of its `URIs` go into a file that only root can read. " +
			"Another file in `/etc/apt/sources.list.d` that has only entries which this one covers is removed. `apt_repository` uses it.",
		Actions: []Action{{"create", "Writes the source, and its logins and keyring if it has any."}, {"delete", "Removes them."}},
		Removes: []string{"delete"},
		Props: Schema{
			{Name: "path", Kind: Path, FromName: true, Doc: "The source's file. apt wants its name to end in `.sources`."},
			{Name: "content", Kind: String, RequiredFor: []string{"create"}, Doc: "Its text, with the credentials in its URLs."},
			{Name: "auth_file", Kind: Path, Required: true, Doc: "The file for the logins, under `/etc/apt/auth.conf.d`. apt wants its name to end in `.conf`."},
			{Name: "keyring", Kind: Path, Doc: "The keyring to make of `key_file` and `key_content`, as `apt_keyring` does. `Signed-By` should name it."},
			{Name: "key_file", Kind: Path | List, Of: Path, Doc: "As `source` of `apt_keyring`."},
			{Name: "fingerprint", Kind: String | List, Of: String, Coerce: plainFingerprints, Check: checkFingerprints, Doc: "As that of `apt_keyring`."},
			{Name: "key_content", Kind: String | List, Of: String, Doc: "As `content` of `apt_keyring`."},
			{Name: "replaces", Kind: Path, Doc: "A file of sources that gives way to this one, whatever it holds."},
			{Name: "must_fetch", Kind: Bool, Default: value.Bool(false), Doc: "Changes nothing unless apt can fetch the source's lists, and verify them with the new keys."},
			credentialsProp("content"),
		},
		Validate: validateCredentials("content"),
		Manages:  managesAptSource,
		Example: `apt_source(
    "/etc/apt/sources.list.d/shop.sources",
    content = "Types: deb\nURIs: https://shop:" + generated("shop") + "@apt.example.com/debian\nSuites: stable\nComponents: main\n",
    auth_file = "/etc/apt/auth.conf.d/shop.conf",
)`,
	}
}

func managesAptSource(r Declared) []claim.Claim {
	return append([]claim.Claim{
		r.claim(claim.Owns, claim.File, "path", "content"), r.claim(claim.Owns, claim.File, "auth_file"),
		r.claim(claim.Owns, claim.File, "keyring", "key_file", "key_content"), r.claim(claim.Uses, claim.File, "replaces"),
	}, r.each(claim.Uses, claim.File, "key_file", "")...)
}

func yumSourceType() *Type {
	return &Type{
		Name: "yum_source",
		Doc: "Writes the file of one dnf repository. The user and password in its `baseurl` become `username` and `password`, " +
			"since dnf logs URLs where anyone can read them. " +
			"A section with the same id is taken out of the other files in its folder. `yum_repository` uses it.",
		Actions: []Action{{"create", "Writes the file."}, {"delete", "Removes it."}},
		Removes: []string{"delete"},
		Props: Schema{
			{Name: "path", Kind: Path, FromName: true, Doc: "The file. dnf wants its name to end in `.repo`."},
			{Name: "content", Kind: String, RequiredFor: []string{"create"}, Doc: "Its text, with the credentials in its URLs."},
			{Name: "mode", Kind: Mode, Doc: "Its permissions. If unset, `0600` where it holds a password or a token, and otherwise left alone."},
			credentialsProp("content"),
		},
		Validate: validateCredentials("content"),
		Manages: func(r Declared) []claim.Claim {
			return []claim.Claim{r.claim(claim.Owns, claim.File, "path", "content", "mode")}
		},
		Example: `yum_source("/etc/yum.repos.d/shop.repo", content = "[shop]\nbaseurl=https://shop:" + generated("shop") + "@rpm.example.com/el9\n")`,
	}
}
