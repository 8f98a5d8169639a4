package resources

import (
	"cmp"
	"net/netip"
	"path"
	"strings"

	"simmer/internal/value"
	"simmer/resources/claim"
)

// CertificateDays is how long a certificate that sets no "expire" is valid, at least.
const CertificateDays = 365

func keyLengthProp() Prop {
	return Prop{Name: "key_length", Kind: Int, OneOf: []value.Value{value.Int(2048), value.Int(3072), value.Int(4096), value.Int(8192)}, Doc: "The bits of an RSA key. If unset, a new key has 2048, and an old one may have that many or more."}
}

func keyCurveProp() Prop {
	return Prop{Name: "key_curve", Kind: String, OneOf: choices("prime256v1", "secp384r1", "secp521r1"), Doc: "The curve of an EC key. If unset, a new key is on `prime256v1`, and an old one may be on any."}
}

func pemProps(modeDoc string) Schema {
	file := fileProps()
	props := placeProps().With(*file.Find("backup"), *file.Find("force_unlink"), *file.Find("manage_symlink_source"))
	props.Find("mode").Doc = modeDoc
	return props
}

const noPassphrase = `simmer keeps keys without a passphrase. Guard the file with "owner" and "mode".`

func privateKeyType(name, kind string, size Prop, example string) *Type {
	return &Type{
		Name: name,
		Doc:  "Makes an " + kind + " private key, once, in PKCS #8 PEM. The key is made on the machine, and is in no plan, diff or log.",
		Actions: []Action{
			{"create", "Makes the key if there is none, and brings its owner and mode into line."},
			{"delete", "Backs the key up and removes it."},
		},
		Removes: []string{"delete"},
		Props: pemProps("The permissions. If unset, `0600`; an old key keeps its own, unless they let everyone in.").With(size,
			Prop{Name: "force", Kind: Bool, Default: value.Bool(false), Doc: "Replaces a file that is not such a key, instead of failing. A key that fits is never replaced."},
		),
		Refused: []Refusal{{"key_pass", noPassphrase}, {"key_cipher", noPassphrase}},
		Manages: managesPrivateKey,
		Example: example,
	}
}

func rsaKeyType() *Type {
	return privateKeyType("openssl_rsa_private_key", "RSA", keyLengthProp(), `openssl_rsa_private_key("/etc/ssl/private/shop.key", key_length = 4096)`)
}

func ecKeyType() *Type {
	return privateKeyType("openssl_ec_private_key", "EC", keyCurveProp(), `openssl_ec_private_key("/etc/ssl/private/shop.key", group = "ssl-cert", mode = "0640")`)
}

func certificateType() *Type {
	const selfSigned = "simmer makes only self-signed certificates. Sign others with execute(...)."
	subject := func(name, doc string) Prop { return Prop{Name: name, Kind: String, Check: notEmpty, Doc: doc} }
	commonName := subject("common_name", "The subject's name (CN).")
	commonName.RequiredFor = []string{"create"}
	return &Type{
		Name: "openssl_x509_certificate",
		Doc: "Keeps a self-signed certificate valid. It is made again before it expires, and when its names, its lifetime or its key change. " +
			"What is unset stays as the old certificate has it. A certificate that an authority has signed is left alone.",
		Actions: []Action{
			{"create", "Makes or renews the certificate, and makes its key if there is none."},
			{"delete", "Backs the certificate up and removes it. The key stays."},
		},
		Removes: []string{"delete"},
		Props: pemProps("The permissions. If unset, `0644`; an old certificate keeps its own.").With(
			commonName, subject("org", "The organization (O)."), subject("org_unit", "The unit (OU)."),
			subject("country", "The country's two letters (C)."), subject("state", "The state or province (ST)."),
			subject("city", "The city (L)."), subject("email", "The subject's mail address."),
			Prop{Name: "subject_alt_name", Kind: List, Of: String, Check: checkAltNames, Doc: "The names that it is valid for, as `\"DNS:example.com\"`, `\"IP:192.0.2.1\"` or `\"email:a@example.com\"`. If unset, those of the old certificate, or else `common_name`, where that is a host name or address."},
			Prop{Name: "expire", Kind: Int, Check: Positive, Doc: "How many days it is valid. If unset, 365, or as many as the old one if that is more."},
			Prop{Name: "renew_before_expiry", Kind: Int, Check: notNegative, Doc: "How many days before its end it is renewed. If unset, a third of its days, and at most 30."},
			Prop{
				Name: "key_file", Kind: Path, DefaultDoc: "`path`, with `.key` in place of its ending", DefaultFunc: keyBeside,
				Doc: "The private key. If it is missing it is made, with the certificate's owner and group, and mode `0600`.",
			},
			Prop{Name: "key_type", Kind: String, OneOf: choices("rsa", "ec"), Doc: "The kind of key. If unset, an old key may be of any, and a new one is RSA unless only `key_curve` is set."},
			keyLengthProp(), keyCurveProp(),
			Prop{
				Name: "force", Kind: Bool, Default: value.Bool(false),
				Doc: "Replaces a key of another kind, length or curve than is declared, even if this resource did not make it.",
			},
		),
		Refused: []Refusal{
			{"key_pass", noPassphrase}, {"csr_file", selfSigned}, {"ca_cert_file", selfSigned}, {"ca_key_file", selfSigned}, {"ca_key_pass", selfSigned},
			{"extensions", `A new certificate suits TLS servers and clients. Put its names in "subject_alt_name".`},
		},
		Validate: validateCertificate,
		Manages:  managesCertificate,
		Example:  `openssl_x509_certificate("/etc/ssl/shop.crt", common_name = "shop.example.com", key_type = "ec", expire = 90)`,
	}
}

func keyBeside(d *Draft) (value.Value, error) {
	file := d.Props.Get("path").Str()
	if file == "" {
		return value.Value{}, nil
	}
	return value.String(strings.TrimSuffix(file, path.Ext(file)) + ".key").At(d.Pos), nil
}

func validateCertificate(d *Draft) {
	const longest = 100 * 365
	if key := d.Props.Get("key_file"); key.IsNull() || key.Equal(d.Props.Get("path")) {
		d.Fail("key_file", "Add key_file = ...", "%s needs a file of its own for its key.", d.Label)
	}
	switch days := cmp.Or(d.Props.Get("expire").Int(), CertificateDays); {
	case days > longest:
		d.Fail("expire", "It counts days.", `"expire" of %s is more than 100 years.`, d.Label)
	case d.Props.Get("renew_before_expiry").Int() >= days:
		d.Fail("renew_before_expiry", `Make it less than "expire".`, "%s would be renewed in every run.", d.Label)
	}
}

func checkAltNames(v value.Value) error {
	for _, item := range v.List() {
		kind, name, _ := strings.Cut(item.Str(), ":")
		address, err := netip.ParseAddr(name)
		plain := name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == ',' })
		if sound := kind == "IP" && err == nil && address.Zone() == "" || (kind == "DNS" || kind == "email") && plain; !sound {
			return &Mismatch{Problem: "cannot hold " + item.Brief(), Hint: `Write one name an item, in ASCII: "DNS:example.com", "IP:192.0.2.1" or "email:a@example.com".`}
		}
	}
	return nil
}

func managesPrivateKey(r Declared) []claim.Claim { return []claim.Claim{fileClaim(r)} }

func managesCertificate(r Declared) []claim.Claim {
	key := r.claim(claim.Expects, claim.File, "key_file")
	key.Follows = true
	return []claim.Claim{fileClaim(r), key}
}
