// Package claim describes what a resource manages on the machine. Each type declares
// its claims once, and purging, pruning, conflicts, drift and redaction all read them.
package claim

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Thing is the sort of thing that is claimed. A cookbook's type may use a word of its own.
type Thing string

// The things that have a path.
const (
	File   Thing = "file"
	Folder Thing = "folder" // the folder itself, and not what it holds
	Link   Thing = "link"
	Tree   Thing = "tree" // a folder with all that it holds
	Path   Thing = "path" // whatever is there
)

// The things that have a name.
const (
	Package Thing = "package"
	User    Thing = "user"
	Group   Thing = "group"
	Unit    Thing = "unit"

	Mount           Thing = "mount"            // named by its mount point
	KernelParameter Thing = "kernel parameter" // named by its path in /proc/sys
	KernelModule    Thing = "kernel module"
	Firewall        Thing = "firewall" // named by its table
	FirewallRule    Thing = "firewall rule"
)

// HasPath reports whether things of this sort are named by their path.
func (t Thing) HasPath() bool {
	return t == File || t == Folder || t == Link || t == Tree || t == Path
}

// Role says how much of a thing is the resource's. A purge spares a path in every role.
type Role string

// The roles. Drift is watched for in all but Uses, and two resources can conflict only
// in Owns and Edits.
const (
	Owns    Role = "owns"    // it says what the thing must be
	Edits   Role = "edits"   // it says what one key or line of a file must be
	Expects Role = "expects" // it makes the thing if that is missing, and may share it
	Uses    Role = "uses"    // it reads the thing, or a tool that it runs keeps records there
)

// Any stands in a name for text that is not known, such as a run level or deferred text.
// No real name holds it.
const Any = "\x00"

// A Claim is one thing that a resource manages.
type Claim struct {
	Thing Thing  `json:"thing"`
	Name  string `json:"name"`
	// Part is the key or line within a file. For other things it tells namesakes apart,
	// such as one Python package in two virtual environments.
	Part string `json:"part,omitempty"`
	Role Role   `json:"role"`
	// Home, if set, is the account from whose home folder Name starts.
	Home string `json:"home,omitempty"`
	// Absent says that the resource only takes it away.
	Absent bool `json:"absent,omitempty"`
	// Follows says that a link at Name stands for the file that it leads to.
	Follows bool `json:"follows,omitempty"`

	// The rest matters only to the resource itself, and is never stored.

	From      string   `json:"-"` // the property that gives Name, if one does
	Sets      []string `json:"-"` // the properties that say what the thing must be
	Verify    string   `json:"-"` // the property that holds the commands which must accept the file
	Recursive bool     `json:"-"` // to take it away is to delete all that it holds
	Purges    bool     `json:"-"` // the resource removes from this folder what nothing claims
	// Adjusts says that the resource changes the owner or rights of a thing that others may own, with which it has no conflict.
	Adjusts bool `json:"-"`
	// Inferred says that a cookbook's type has declared nothing, so that only the resource's name tells the thing.
	Inferred bool `json:"-"`
	// Entire says that the resource writes the thing whole, so that a property which it leaves unset counts too.
	Entire bool `json:"-"`
	// Exact says that the properties alone decide the thing, so that the resource never
	// finds work in what it has just written.
	Exact bool `json:"-"`
	// Upkeep has the actions that reach for more than the thing has, such as an upgrade.
	// Each leads to the action that a repair between runs takes in its place.
	Upkeep map[string]string `json:"-"`
}

// HashedPart returns what is stored of a Part, since a line may hold a secret.
func HashedPart(part string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(part))) }

// An ID is equal for two claims on the same thing.
type ID struct {
	Thing      Thing
	Name, Part string
	Home       string
}

// ID returns what c is a claim on. All that has a path shares one file system.
func (c Claim) ID() ID {
	id := ID{Thing: c.Thing, Name: c.Name, Part: c.Part, Home: c.Home}
	if c.Thing.HasPath() {
		id.Thing = Path
	}
	return id
}

// Known reports whether c says fully which thing it is on.
func (c Claim) Known() bool {
	return !strings.Contains(c.Name, Any) && !strings.Contains(c.Part, Any) && !strings.Contains(c.Home, Any)
}

// Fixed reports whether c is on one path that the plan alone tells.
func (c Claim) Fixed() bool {
	return c.Thing.HasPath() && c.Home == "" && !strings.Contains(c.Name, Any)
}

// Decides reports whether the resource says what the thing, or a part of it, must be.
func (c Claim) Decides() bool { return c.Role == Owns || c.Role == Edits }

// Fits reports whether name is pattern with some text in place of each Any.
func Fits(pattern, name string) bool {
	start, rest, open := strings.Cut(pattern, Any)
	if !open {
		return pattern == name
	}
	name, found := strings.CutPrefix(name, start)
	for found {
		var piece string
		piece, rest, open = strings.Cut(rest, Any)
		if !open {
			return strings.HasSuffix(name, piece)
		}
		_, name, found = strings.Cut(name, piece)
	}
	return false
}
