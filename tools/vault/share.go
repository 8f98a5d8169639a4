package vault

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/terminal"
	"simmer/runner/plan"
	"simmer/runner/secrets"
)

// Share lets one more key open those of a plan's secrets that the repo holds in age's format, and no others.
// It adds the key to each file's own list of recipients, and encrypts the file again. It writes nothing
// unless it can open them all, and returns the files that it wrote.
func (v Vault) Share(needed []plan.Secret, key, label string) (written []string, err error) {
	var files []string
	for _, s := range needed {
		if s.Ciphertext == "" || s.Format != "" {
			continue
		}
		file := fileOf(s)
		if _, err := v.Keys.Decrypt(s); err != nil {
			return nil, err
		}
		if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	audited, err := secrets.Audit(v.repo(), v.Bags)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		listed, _, err := secrets.Recipients(v.repo(), file)
		if err != nil {
			return written, err
		}
		known := slices.ContainsFunc(listed, func(r secrets.Recipient) bool { return r.Key == key })
		outdated := slices.ContainsFunc(audited, func(a secrets.Audited) bool { return a.File == file && len(a.Missing) > 0 })
		if !known {
			if err := v.appendLine(file+secrets.MoreRecipients, "# "+terminal.Safe(label)+"\n"+key); err != nil {
				return written, err
			}
			written = append(written, file+secrets.MoreRecipients)
		}
		if !known || outdated {
			if err := v.rekeyFile(file); err != nil {
				return written, err
			}
			written = append(written, file)
		}
	}
	return written, nil
}

func fileOf(s plan.Secret) string {
	if rest, inBag := strings.CutPrefix(s.Name, secrets.BagPrefix); inBag {
		item, _, _ := strings.Cut(rest, ":")
		return "data_bags/" + item + ".json"
	}
	file, _ := secrets.File(s.Name) // the compile has checked the name
	return file
}

func (v Vault) appendLine(file, line string) error {
	data, err := os.ReadFile(filepath.Join(v.Dir, file))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text := diag.Decode(data)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return v.write(file, text+line+"\n")
}

func (v Vault) rekeyFile(file string) error {
	text, err := v.encryptedAgain(file)
	if err != nil {
		return err
	}
	return v.write(file, text)
}

func (v Vault) encryptedAgain(file string) (string, error) {
	r := v.repo()
	name, isSecret := strings.CutPrefix(file, secrets.Root+"/")
	if !isSecret {
		return v.rekeyItem(r, file)
	}
	s, _, err := secrets.Read(r, strings.TrimSuffix(name, secrets.Suffix))
	if err != nil {
		return "", err
	}
	return v.again(r, file, s)
}
