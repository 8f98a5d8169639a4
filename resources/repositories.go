package resources

import (
	"simmer/internal/value"
	"simmer/resources/claim"
)

func aptSourceType() *Type {
	return &Type{
		Name: "apt_source",
		Doc: "Writes a deb822 file of apt's sources. The user and password of each of its `URIs` go into a file that only root can read. " +
			"`apt_repository` uses it for a URL that may hold them.",
		Actions: []Action{{"create", "Writes the source, and its logins if it has any."}, {"delete", "Removes both."}},
		Removes: []string{"delete"},
		Props: Schema{
			{Name: "path", Kind: Path, FromName: true, Doc: "The source's file. apt wants its name to end in `.sources`."},
			{Name: "content", Kind: String, RequiredFor: []string{"create"}, Doc: "Its text, with the credentials in its URLs."},
			{Name: "auth_file", Kind: Path, Required: true, Doc: "The file for the logins, under `/etc/apt/auth.conf.d`. apt wants its name to end in `.conf`."},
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
	return []claim.Claim{r.claim(claim.Owns, claim.File, "path", "content"), r.claim(claim.Owns, claim.File, "auth_file")}
}

func yumSourceType() *Type {
	return &Type{
		Name: "yum_source",
		Doc: "Writes the file of one dnf repository. The user and password in its `baseurl` become `username` and `password`, " +
			"since dnf logs URLs where anyone can read them. `yum_repository` uses it for a URL that may hold them.",
		Actions: []Action{{"create", "Writes the file."}, {"delete", "Removes it."}},
		Removes: []string{"delete"},
		Props: Schema{
			{Name: "path", Kind: Path, FromName: true, Doc: "The file. dnf wants its name to end in `.repo`."},
			{Name: "content", Kind: String, RequiredFor: []string{"create"}, Doc: "Its text, with the credentials in its URLs."},
			{Name: "mode", Kind: Mode, Default: value.String("0600"), Doc: "Its permissions."},
			credentialsProp("content"),
		},
		Validate: validateCredentials("content"),
		Manages: func(r Declared) []claim.Claim {
			return []claim.Claim{r.claim(claim.Owns, claim.File, "path", "content", "mode")}
		},
		Example: `yum_source("/etc/yum.repos.d/shop.repo", content = "[shop]\nbaseurl=https://shop:" + generated("shop") + "@rpm.example.com/el9\n")`,
	}
}
