package state

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"simmer/providers/host"
	"simmer/resources/claim"
)

// An Origin says where a plan came from. A plan succeeds the last one of the same origin.
type Origin struct {
	Repo string `json:"repo"` // a folder or a URL, or empty for a saved plan
	Node string `json:"node"`
	// Variant holds the flags that took the place of the node's own run list, if any did.
	Variant string `json:"variant,omitempty"`
}

// ID is a short name for o.
func (o Origin) ID() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(o.Repo+"\x00"+o.Node+"\x00"+o.Variant)))
}

func (o Origin) String() string {
	text := fmt.Sprintf("the plan of node %s from %s", o.Node, o.Repo)
	if o.Repo == "" {
		text = "the saved plan of node " + o.Node
	}
	if o.Variant != "" {
		text += " with " + o.Variant
	}
	return text
}

// ManagedHeader is the first line of a Managed record, which is all that most runs read.
type ManagedHeader struct {
	Origin    Origin   `json:"origin"`
	Plan      string   `json:"plan"` // its id
	Cookbooks []string `json:"cookbooks,omitempty"`
	// Touched holds, by step key, the paths that a step has been seen to manage beyond
	// those that the plan alone tells.
	Touched map[string][]Name `json:"touched,omitempty"`
	// Swept says that what the plan no longer manages has been moved from MadeLog to UnmanagedLog.
	Swept bool `json:"swept,omitempty"`

	// ID is that of Origin, even if the record is damaged. Damage is why it cannot be read, if it cannot.
	ID     string `json:"-"`
	Damage error  `json:"-"`
}

// Managed is what the last plan of one origin manages.
type Managed struct {
	Claims []Claim `json:"claims"`
	// Steps holds, by key, a hash of each step that is owned or notified.
	Steps map[string]string `json:"steps,omitempty"`
}

// A Claim is what is stored of a claim.Claim.
type Claim struct {
	Thing   claim.Thing `json:"thing"`
	Name    Name        `json:"name"`
	Part    string      `json:"part,omitempty"` // a hash, since a line may hold a secret
	Role    claim.Role  `json:"role"`
	Home    string      `json:"home,omitempty"`
	Absent  bool        `json:"absent,omitempty"`
	Follows bool        `json:"follows,omitempty"`
}

// Stored returns what is stored of c.
func Stored(c claim.Claim) Claim {
	stored := Claim{Thing: c.Thing, Name: Name(c.Name), Role: c.Role, Home: c.Home, Absent: c.Absent, Follows: c.Follows}
	if c.Part != "" {
		stored.Part = claim.HashedPart(c.Part)
	}
	return stored
}

// Claim returns c as a claim.Claim, whose Part is still a hash.
func (c Claim) Claim() claim.Claim {
	return claim.Claim{Thing: c.Thing, Name: string(c.Name), Part: c.Part, Role: c.Role, Home: c.Home, Absent: c.Absent, Follows: c.Follows}
}

// ManagedHeaders returns the header of each origin's record.
func (d *Dir) ManagedHeaders() ([]ManagedHeader, error) {
	names, err := d.store.names(d.store.file("managed"))
	if err != nil {
		return nil, err
	}
	var headers []ManagedHeader
	for _, name := range names {
		if name[0] == '.' { // one that is being written
			continue
		}
		h := ManagedHeader{ID: name}
		h.Damage = d.store.readLines(d.store.file("managed/"+h.ID), &h)
		headers = append(headers, h)
	}
	return headers, nil
}

// Managed reads the rest of the record that h heads.
func (d *Dir) Managed(h ManagedHeader) (Managed, error) {
	var m Managed
	err := d.store.readLines(d.store.file("managed/"+h.ID), &h, &m)
	return m, err
}

// readLines decodes the first lines of a file, one into each of records.
func (s *store) readLines(path string, records ...any) (err error) {
	f, err := s.machine.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	lines := bufio.NewReader(f)
	for _, record := range records {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("%s is cut off", path)
		}
		if err != nil {
			return err
		}
		if err := json.Unmarshal(line, record); err != nil {
			return fmt.Errorf("%s is damaged: %w", path, err)
		}
	}
	return nil
}

// SaveManaged replaces an origin's record.
func (d *Dir) SaveManaged(h ManagedHeader, m Managed) error {
	if d.store.dry {
		return nil
	}
	lines, err := encodeLines([]any{h, m})
	if err != nil {
		return err
	}
	if err := d.store.makeFolder(d.store.file("managed"), new(uint32(privateDir))); err != nil {
		return err
	}
	return d.store.write(d.store.file("managed/"+h.Origin.ID()), host.Content{Text: string(lines)})
}

// ForgetManaged removes the record that h heads.
func (d *Dir) ForgetManaged(h ManagedHeader) error {
	if d.store.dry {
		return nil
	}
	return d.store.apply(host.Remove{Path: d.store.file("managed/" + h.ID)})
}
