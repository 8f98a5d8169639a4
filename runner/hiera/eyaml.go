package hiera

import (
	"strconv"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/plan"
	"simmer/runner/secrets"
)

// An eyamlSource is the place in a data file from which a value is being read. Its encrypted
// parts become secrets, which are named after that place.
type eyamlSource struct {
	level level
	file  string
	path  []string
}

// keyFiles returns the private key and the certificate that a level's options name, or nil.
func (s *search) keyFiles(options value.Value) (files []string, err error) {
	for _, name := range []string{"pkcs7_private_key", "pkcs7_public_key"} {
		written := options.Map().Get(name)
		if written.Str() == "" {
			continue
		}
		file, err := (&interpolator{search: s}).text(written.Str(), written.Origin, 0)
		if err != nil {
			return nil, err
		}
		files = append(files, file.Str())
	}
	return files, nil
}

// within interpolates a value that is one key further into the file.
func (in *interpolator) within(key string, v value.Value, depth int) (value.Value, error) {
	if source := in.source; source != nil {
		source.path = append(source.path, key)
		defer func() { source.path = source.path[:len(source.path)-1] }()
	}
	return in.value(v, depth)
}

// written interpolates a string of a data file, with a secret in place of each ENC[...].
func (in *interpolator) written(text string, at diag.Pos, depth int) (value.Value, error) {
	if in.source == nil || !strings.Contains(text, "ENC[") {
		return in.text(text, at, depth)
	}
	parts, err := secrets.SplitEyaml(text, in.source.level.eyaml)
	if err != nil {
		return value.Value{}, diag.New(at, "invalid eyaml value", "The value of %s cannot be read: %v.", in.answer.Key, err).
			WithHint(`Encrypt it again with "eyaml encrypt", by the method PKCS7.`)
	}
	if len(parts) == 1 {
		return in.text(text, at, depth)
	}
	// Puppet takes one newline off the end of the whole.
	last := &parts[len(parts)-1]
	endsEncrypted := *last == ""
	*last = secrets.Chomp(*last)
	var pieces []value.Piece
	for i, part := range parts {
		if i%2 == 0 {
			plain, err := in.text(part, at, depth)
			if err != nil {
				return plain, err
			}
			pieces = appendPieces(pieces, plain)
			continue
		}
		s := plan.Secret{
			Name:   "eyaml:" + in.source.file + ":" + strings.Join(in.source.path, "."),
			Format: plan.Eyaml, Ciphertext: part, KeyFiles: in.source.level.keyFiles, Chomp: endsEncrypted && i == len(parts)-2,
		}
		pieces = append(pieces, value.Piece{Secret: in.search.hiera.addSecret(s)})
	}
	return value.Text(pieces...).At(at), nil
}

// addSecret keeps s under a name that no other has, and returns that name.
func (h *Hiera) addSecret(s plan.Secret) string {
	stem := s.Name
	for n := 2; ; n++ {
		other, taken := h.secrets[s.Name]
		if !taken || other.Ciphertext == s.Ciphertext && other.Chomp == s.Chomp {
			h.secrets[s.Name] = s
			return s.Name
		}
		s.Name = stem + "#" + strconv.Itoa(n)
	}
}

// Secret returns the secret that an answer has named, if it is one of Hiera's.
func (h *Hiera) Secret(name string) (plan.Secret, bool) {
	s, found := h.secrets[name]
	return s, found
}

// appendPieces appends v as Ruby puts it into a string, but for its secrets, which stay so.
func appendPieces(pieces []value.Piece, v value.Value) []value.Piece {
	if v.Kind() == value.DeferredKind {
		return append(pieces, v.Pieces()...)
	}
	return append(pieces, value.Piece{Literal: string(appendText(nil, v))})
}
