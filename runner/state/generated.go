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

// Generated returns the random secret with a name, which it makes durable on first
// use. A dry run gets one that is not kept.
func (d *Dir) Generated(name string, length int) (string, error) {
	if d.generated == nil {
		records, err := d.readGenerated()
		if err != nil {
			return "", fmt.Errorf("cannot read the generated secrets: %w", err)
		}
		d.generated = append([]generatedRecord{}, records...)
	}
	for _, record := range d.generated {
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
	d.generated = append(d.generated, generatedRecord{Name: name, Value: made})
	return made, d.saveGenerated()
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

// readGenerated refuses any damage. The file is only ever replaced whole, so no crash
// tears it, and a value that is made anew would lock out whatever has the old one.
func (d *Dir) readGenerated() (records []generatedRecord, err error) {
	path := d.file("generated")
	data, err := d.Machine.ReadFile(path)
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

func (d *Dir) saveGenerated() error {
	if d.dry {
		return nil
	}
	body, err := encodeLines(d.generated)
	if err != nil {
		return err
	}
	header, err := encodeLines([]generatedRecord{{Sum: sumOf(body)}})
	if err != nil {
		return err
	}
	return d.write(d.file("generated"), host.Content{Text: string(header) + string(body)})
}
