package state

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"slices"

	"simmer/providers/host"
)

// A generatedRecord is one line of the file of generated secrets. The first line may have
// only a Sum, of all that follows it.
type generatedRecord struct {
	Name  string `json:"name,omitempty"`
	Value string `json:"value,omitempty"`
	Sum   string `json:"sha256,omitempty"`
}

func sumOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// Generated holds the secrets that simmer has made for this machine.
type Generated struct {
	store   *store
	records []generatedRecord
	values  map[string]string // by name; nil until read
}

// Wanted names a generated secret, and gives its length.
type Wanted struct {
	Name   string
	Length int
}

// Secrets returns the random secret for each of wanted. Those that are new are made
// durable first, in one write. A dry run gets ones that are not kept.
func (g *Generated) Secrets(wanted ...Wanted) (texts []string, err error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	if err := g.load(); err != nil {
		return nil, fmt.Errorf("cannot read the generated secrets: %w", err)
	}
	stored := len(g.records)
	texts = make([]string, len(wanted))
	for i := 0; i < len(wanted) && err == nil; i++ {
		texts[i], err = g.secret(wanted[i])
	}
	if err == nil && len(g.records) > stored {
		err = g.save()
	}
	if err != nil {
		g.values = nil // a value that may not be on the disk must never be used
		return nil, err
	}
	return texts, nil
}

func (g *Generated) load() (err error) {
	if g.values != nil {
		return nil
	}
	if g.records, err = g.read(); err != nil {
		return err
	}
	g.values = map[string]string{}
	for _, record := range slices.Backward(g.records) { // the first of a name counts
		g.values[record.Name] = record.Value
	}
	return nil
}

func (g *Generated) secret(w Wanted) (string, error) {
	text, known := g.values[w.Name]
	if known && len(text) != w.Length {
		return "", fmt.Errorf("cannot give the generated secret %q length %d: it was made with length %d, and a new value would lock out "+
			"whatever has the old one; write length = %[3]d to keep it, or give it another name for a new value", w.Name, w.Length, len(text))
	}
	if known {
		return text, nil
	}
	text, err := randomText(w.Length)
	if err != nil {
		return "", err
	}
	g.values[w.Name], g.records = text, append(g.records, generatedRecord{Name: w.Name, Value: text})
	return text, nil
}

func randomText(length int) (string, error) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	made := make([]byte, length)
	for i := range made {
		n, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return "", err
		}
		made[i] = alphabet[n.Int64()]
	}
	return string(made), nil
}

// read refuses any damage. The file is only ever replaced whole, so no crash
// tears it, and a value that is made anew would lock out whatever has the old one.
func (g *Generated) read() (records []generatedRecord, err error) {
	path := g.store.file("generated")
	data, err := g.store.machine.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	const remedy = "put back a copy of the file, or mend it and remove its line with \"sha256\"; a secret that it then lacks gets a new value"
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, fmt.Errorf("%s is empty; put back a copy of the file, or remove it to give every secret a new value", path)
	}
	number, altered := 0, false
	for line := range bytes.Lines(data) {
		number++
		var record generatedRecord
		switch {
		case len(bytes.TrimSpace(line)) == 0:
		case json.Unmarshal(line, &record) != nil:
			return nil, fmt.Errorf("%s:%d is damaged; %s", path, number, remedy)
		case number == 1 && record.Sum != "":
			altered = record.Sum != sumOf(data[len(line):])
		case record.Name == "" || record.Value == "":
			return nil, fmt.Errorf("%s:%d is damaged; %s", path, number, remedy)
		default:
			records = append(records, record)
		}
	}
	if altered {
		return nil, fmt.Errorf("%s is cut off or altered; %s", path, remedy)
	}
	return records, nil
}

func (g *Generated) save() error {
	if g.store.dry {
		return nil
	}
	body, err := encodeLines(g.records)
	if err != nil {
		return err
	}
	header, err := encodeLines([]generatedRecord{{Sum: sumOf(body)}})
	if err != nil {
		return err
	}
	return g.store.write(g.store.file("generated"), host.Content{Text: string(header) + string(body)})
}
