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
	records []generatedRecord // nil until read
}

// Secret returns the random secret with a name, which it makes durable on first
// use. A dry run gets one that is not kept.
func (g *Generated) Secret(name string, length int) (string, error) {
	if g.records == nil {
		records, err := g.read()
		if err != nil {
			return "", fmt.Errorf("cannot read the generated secrets: %w", err)
		}
		g.records = append([]generatedRecord{}, records...)
	}
	for _, record := range g.records {
		if record.Name != name {
			continue
		}
		if len(record.Value) != length {
			return "", fmt.Errorf("cannot give the generated secret %q length %d: it was made with length %d, and a new value would lock out "+
				"whatever has the old one; write length = %[3]d to keep it, or give it another name for a new value", name, length, len(record.Value))
		}
		return record.Value, nil
	}
	made, err := randomText(length)
	if err != nil {
		return "", err
	}
	g.records = append(g.records, generatedRecord{Name: name, Value: made})
	return made, g.save()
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
