// Package buildinfo says which simmer this is, however it was built.
package buildinfo

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"simmer/internal/git"
)

// The linker sets these in a build for packaging.
var stamped, stampedCommit string

// "git archive" fills these in, as .gitattributes asks. In a checkout they still start with "$".
const (
	archivedTag    = "$Format:%(describe:tags=true,match=v[0-9]*)$"
	archivedCommit = "$Format:%H$"
)

// unreleased is the version of a source tree that no tag describes.
const unreleased = "0.0.0-dev"

// A build is what is known of how the binary was made. Any field may be empty.
type build struct {
	version, commit string
	remark          string // follows the commit
}

// known returns the first that the linker, the Go tool and "git archive" have recorded.
func known() build {
	b := build{version: stamped, commit: stampedCommit}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.addGoTool(info)
	}
	b.addArchive(archivedTag, archivedCommit)
	return b
}

func (b *build) addGoTool(info *debug.BuildInfo) {
	if b.version == "" && info.Main.Version != "(devel)" {
		b.version = info.Main.Version
	}
	for _, s := range info.Settings {
		if s.Key == "vcs.revision" && b.commit == "" {
			b.commit = s.Value
		}
		if s.Key == "vcs.modified" && s.Value == "true" {
			b.remark = ", modified"
		}
	}
}

func (b *build) addArchive(tag, commit string) {
	if b.version == "" && !strings.HasPrefix(tag, "$") {
		b.version = tag
	}
	if b.commit == "" && !strings.HasPrefix(commit, "$") {
		b.commit = commit
	}
}

// addCheckout is for "go run" and -buildvcs=false, which record no commit. If the checkout is still
// there, git's reflog says which commit it was on when the binary was written.
func (b *build) addCheckout() {
	_, source, _, _ := runtime.Caller(0)
	if b.commit != "" || !filepath.IsAbs(source) {
		return
	}
	binary, _ := os.Executable() // without it, the Stat fails
	info, err := os.Stat(binary)
	top := filepath.Join(source, "../../..")
	if _, noCheckout := os.Stat(top + "/.git"); err != nil || noCheckout != nil {
		return
	}
	then := "HEAD@{" + info.ModTime().Format("2006-01-02 15:04:05 -0700") + "}"
	if strings.Contains(binary, "/go-build") { // "go run" keeps a binary for as long as the source is the same
		then = "HEAD"
	}
	commit, err := git.Command{Dir: top}.Output(context.Background(), "rev-parse", "--verify", then)
	if err == nil {
		b.commit, b.remark = strings.TrimSpace(commit), ", going by the checkout"
	}
}

func (b *build) short() string {
	if b.version == "" {
		return unreleased
	}
	return strings.TrimPrefix(b.version, "v")
}

func (b *build) long() string {
	if b.commit == "" {
		return b.short() + " (commit unknown)"
	}
	return b.short() + " (commit " + b.commit + b.remark + ")"
}

// Version returns the version, such as "1.2.3".
func Version() string {
	b := known()
	return b.short()
}

// Describe returns the version and the commit, for --version.
func Describe() string {
	b := known()
	b.addCheckout()
	return b.long()
}
