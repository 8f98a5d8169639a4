package certificate

import (
	"crypto"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"net"
	"slices"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/resources"
)

// The extensions that a renewal may have to make afresh.
const (
	subjectKeyID   = "2.5.29.14"
	keyUsage       = "2.5.29.15"
	subjectAltName = "2.5.29.17"
	authorityKeyID = "2.5.29.35"
)

// template returns the certificate that props describe. What they leave unset is as
// in old, or if that is nil, as suits a TLS server or client.
func template(props *value.Map, old *x509.Certificate, key crypto.Signer, now time.Time) (*x509.Certificate, error) {
	c := &x509.Certificate{
		NotBefore: now.Add(-time.Hour), // for clients whose clocks lag
		NotAfter:  now.Add(lifetime(props, old)),
	}
	var err error
	if c.RawSubject, err = subject(props, old); err != nil {
		return nil, err
	}
	setAltNames(c, wantedAltNames(props, old))
	if old == nil {
		c.KeyUsage = usageFor(key, x509.KeyUsageDigitalSignature)
		c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
		c.BasicConstraintsValid = true
		return c, nil
	}
	afresh := []string{authorityKeyID} // it may hold the old serial number
	if isFor(old, key) {
		c.AuthorityKeyId = old.AuthorityKeyId
	} else {
		afresh = append(afresh, subjectKeyID, keyUsage)
		c.KeyUsage = usageFor(key, old.KeyUsage)
	}
	if !slices.Equal(altNames(old), altNames(c)) {
		afresh = append(afresh, subjectAltName)
		if props.Get("subject_alt_name").IsNull() {
			c.URIs = old.URIs
		}
	}
	c.ExtraExtensions = slices.DeleteFunc(slices.Clone(old.Extensions), func(e pkix.Extension) bool {
		return slices.Contains(afresh, e.Id.String())
	})
	return c, nil
}

func lifetime(props *value.Map, old *x509.Certificate) time.Duration {
	if days := props.Get("expire"); !days.IsNull() {
		return time.Duration(days.Int()) * day
	}
	if old == nil {
		return resources.CertificateDays * day
	}
	return max(resources.CertificateDays*day, old.NotAfter.Sub(old.NotBefore).Truncate(day))
}

// usageFor returns usage with key encipherment if key is RSA, and without it otherwise.
// No usage at all allows every one, and stays so.
func usageFor(key crypto.Signer, usage x509.KeyUsage) x509.KeyUsage {
	if _, isRSA := key.(*rsa.PrivateKey); isRSA && usage != 0 {
		return usage | x509.KeyUsageKeyEncipherment
	}
	return usage &^ x509.KeyUsageKeyEncipherment
}

// An attribute is one part of a subject. Its value keeps the encoding that it has,
// since what an authority has signed names it byte for byte.
type attribute struct {
	Type  asn1.ObjectIdentifier
	Value asn1.RawValue
}

// attributeSET is a set to encoding/asn1 because of how its name ends.
type attributeSET []attribute

// subject returns old's subject with the parts that props set.
func subject(props *value.Map, old *x509.Certificate) ([]byte, error) {
	var name []attributeSET
	if old != nil {
		if _, err := asn1.Unmarshal(old.RawSubject, &name); err != nil {
			return nil, err
		}
	}
	changed := false
	for _, part := range []struct {
		prop     string
		id       asn1.ObjectIdentifier
		encoding string
	}{
		{"country", asn1.ObjectIdentifier{2, 5, 4, 6}, ""},
		{"state", asn1.ObjectIdentifier{2, 5, 4, 8}, ""},
		{"city", asn1.ObjectIdentifier{2, 5, 4, 7}, ""},
		{"org", asn1.ObjectIdentifier{2, 5, 4, 10}, ""},
		{"org_unit", asn1.ObjectIdentifier{2, 5, 4, 11}, ""},
		{"common_name", asn1.ObjectIdentifier{2, 5, 4, 3}, ""},
		{"email", asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 1}, "ia5"},
	} {
		text := props.Get(part.prop).Str()
		if text == "" || old != nil && says(old.Subject, part.id, text) {
			continue
		}
		der, err := asn1.MarshalWithParams(text, part.encoding)
		if err != nil {
			return nil, err
		}
		name, changed = withAttribute(name, attribute{part.id, asn1.RawValue{FullBytes: der}}), true
	}
	if old != nil && !changed {
		return old.RawSubject, nil
	}
	return asn1.Marshal(name)
}

func says(name pkix.Name, id asn1.ObjectIdentifier, text string) bool {
	return slices.ContainsFunc(name.Names, func(part pkix.AttributeTypeAndValue) bool {
		return part.Type.Equal(id) && part.Value == text
	})
}

// withAttribute puts want in place of the first of its type, or else at the end.
func withAttribute(name []attributeSET, want attribute) []attributeSET {
	for _, set := range name {
		if i := slices.IndexFunc(set, func(have attribute) bool { return have.Type.Equal(want.Type) }); i >= 0 {
			set[i] = want
			return name
		}
	}
	return append(name, attributeSET{want})
}

// altNames lists a certificate's other names as the property spells them, in order.
func altNames(c *x509.Certificate) (all []string) {
	for _, name := range c.DNSNames {
		all = append(all, "DNS:"+name)
	}
	for _, address := range c.IPAddresses {
		all = append(all, "IP:"+address.String())
	}
	for _, address := range c.EmailAddresses {
		all = append(all, "email:"+address)
	}
	slices.Sort(all)
	return all
}

func setAltNames(c *x509.Certificate, names []string) {
	for _, alt := range names {
		switch kind, name, _ := strings.Cut(alt, ":"); kind {
		case "IP":
			c.IPAddresses = append(c.IPAddresses, net.ParseIP(name))
		case "email":
			c.EmailAddresses = append(c.EmailAddresses, name)
		default:
			c.DNSNames = append(c.DNSNames, name)
		}
	}
}

// wantedAltNames returns the declared names, or else the old ones. A new common name
// joins those in place of the old, since clients read only this list.
func wantedAltNames(props *value.Map, old *x509.Certificate) []string {
	if declared := props.Get("subject_alt_name"); !declared.IsNull() {
		return declared.Strings()
	}
	name := props.Get("common_name").Str()
	if old == nil {
		return asAltName(name)
	}
	names := altNames(old)
	if old.Subject.CommonName == name || old.IsCA && len(names) == 0 {
		return names
	}
	both := slices.Concat(asAltName(old.Subject.CommonName), asAltName(name))
	names = slices.DeleteFunc(names, func(other string) bool { return slices.Contains(both, other) })
	return slices.Concat(asAltName(name), names)
}

// asAltName returns a common name as an item of subject_alt_name, if it is a host name or address.
func asAltName(name string) []string {
	switch address := net.ParseIP(name); {
	case address != nil:
		return []string{"IP:" + address.String()}
	case strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789.-_*") == "":
		return []string{"DNS:" + name}
	}
	return nil
}
