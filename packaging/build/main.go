// Command build makes simmer's packages and tarballs. The same commit and Go version give
// the same bytes. It is a module of its own, which keeps nfpm out of simmer's.
//
//	go -C packaging/build run . -version 1.2.3
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A release is what all the files of one build share.
type release struct {
	version string
	commit  string // empty in a source archive, where the source itself has it
	time    time.Time
	stage   string // a folder for what is generated
}

func main() {
	version := flag.String("version", "", "the version, such as 1.2.3 or 1.2.3-rc1 (default: the commit's tag, or else 0.0.SECONDS)")
	out := flag.String("o", "dist", "the folder to write to, from the top of the checkout")
	arches := flag.String("arch", "amd64,arm64", "the architectures")
	formats := flag.String("format", "deb,rpm,apk,tar.gz", "the formats")
	flag.Parse()
	if err := build(*version, *out, strings.Split(*arches, ","), strings.Split(*formats, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func build(version, out string, arches, formats []string) (err error) {
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is no flag; see -help", flag.Arg(0))
	}
	for _, format := range formats {
		if !slices.Contains([]string{"deb", "rpm", "apk", "tar.gz"}, format) {
			return fmt.Errorf("unknown format %q; choose from deb, rpm, apk and tar.gz", format)
		}
	}
	if err := os.Chdir("../.."); err != nil {
		return err
	}
	if _, err := os.Stat("cmd/simmer"); err != nil {
		return errors.New(`cannot find the checkout; from its top, run "go -C packaging/build run ."`)
	}
	r, err := identify(version)
	if err != nil {
		return err
	}
	if r.stage, err = os.MkdirTemp("", "simmer-packaging"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.stage)) }()
	shared, err := r.sharedFiles()
	if err == nil {
		err = os.MkdirAll(out, 0o755)
	}
	if err != nil {
		return err
	}
	var sums []byte
	for _, arch := range arches {
		binary, err := r.compile("linux", arch)
		if err != nil {
			return err
		}
		for _, format := range formats {
			name, data, err := r.pack(format, arch, append([]file{{binary, "/usr/bin/simmer", 0o755}}, shared...))
			if err == nil {
				err = os.WriteFile(filepath.Join(out, name), data, 0o644)
			}
			if err != nil {
				return fmt.Errorf("cannot make the %s for %s: %w", format, arch, err)
			}
			fmt.Println(filepath.Join(out, name))
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name)
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

// identify settles a release's time and version, from the commit unless they are given.
func identify(version string) (release, error) {
	epoch := os.Getenv("SOURCE_DATE_EPOCH")
	if epoch == "" {
		out, err := output(exec.Command("git", "log", "-1", "--format=%ct"))
		if err != nil {
			return release{}, fmt.Errorf("set SOURCE_DATE_EPOCH, since the commit's time is unknown: %w", err)
		}
		epoch = strings.TrimSpace(string(out))
	}
	seconds, err := strconv.ParseUint(epoch, 10, 32)
	if err != nil {
		return release{}, fmt.Errorf("SOURCE_DATE_EPOCH must be a number of seconds, not %q", epoch)
	}
	if version == "" {
		version = "0.0." + epoch
		if tag, err := output(exec.Command("git", "describe", "--exact-match", "--tags", "--match", "v[0-9]*")); err == nil {
			version = strings.TrimSpace(string(tag))
		}
	}
	// apk has the narrowest idea of a version.
	if !regexp.MustCompile(`^v?\d+\.\d+\.\d+(-(alpha|beta|rc)\d+)?$`).MatchString(version) {
		return release{}, fmt.Errorf("the version must look like 1.2.3, or end in -alphaN, -betaN or -rcN, unlike %q", version)
	}
	head, _ := output(exec.Command("git", "--git-dir=.git", "rev-parse", "HEAD")) // an archive has no .git
	commit := strings.TrimSpace(string(head))
	return release{version: strings.TrimPrefix(version, "v"), commit: commit, time: time.Unix(int64(seconds), 0).UTC()}, nil
}

// compile returns the path of a static binary. Go leaves one that is up to date alone.
func (r release) compile(goos, arch string) (string, error) {
	binary := filepath.Join(r.stage, goos+"-"+arch, "simmer")
	stamps := " -X simmer/internal/buildinfo.stamped=" + r.version + " -X simmer/internal/buildinfo.stampedCommit=" + r.commit
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w"+stamps, "-o", binary, "./cmd/simmer")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+arch, "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off")
	_, err := output(cmd)
	return binary, err
}

// native returns a way to run simmer here, untouched by this machine's settings.
func (r release) native() (func(args ...string) ([]byte, error), error) {
	binary, err := r.compile(runtime.GOOS, runtime.GOARCH)
	return func(args ...string) ([]byte, error) {
		cmd := exec.Command(binary, args...)
		cmd.Env = []string{"SIMMER_CONFIG=packaging/config.yaml", "SIMMER_STATE_DIR=" + r.stage}
		return output(cmd)
	}, err
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}
