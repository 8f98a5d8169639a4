package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"simmer/providers/host"
	"simmer/resources"
	"simmer/resources/claim"
)

// liveState is what decides who can connect and is in no file, so that an undo does not bring it back.
type liveState struct {
	firewallSaved, sshdFound bool
	sshdChanges              bool // so a revert restarts it

	tables map[string]string // the text of each nftables table, by its family and name; nil if they cannot be read
	sshd   runningSSHD
}

// save reads one part of the state, unless it has done so before.
func (s *liveState) save(part claim.Lockout) {
	switch {
	case part == claim.ByFirewall && !s.firewallSaved:
		s.firewallSaved = true
		s.tables, _ = readTables() // a machine need not have nftables
	case part == claim.BySSHD:
		s.sshdChanges = true
		s.findSSHD()
	}
}

// findSSHD notes how sshd is running, unless it has done so before.
func (s *liveState) findSSHD() {
	if !s.sshdFound {
		s.sshd, s.sshdFound = findSSHD(), true
	}
}

// restore puts back what was saved, once the files are back, and says what it has done.
func (s *liveState) restore() (done []string, err error) {
	if s.firewallSaved {
		done, err = s.restoreTables()
	}
	if !s.sshdChanges {
		return done, err
	}
	restarted, failure := s.sshd.restart()
	if restarted != "" && failure == nil {
		done = append(done, "restarted "+restarted)
	}
	return done, errors.Join(err, failure)
}

// restoreTables takes a transaction for each table, since nft cannot load all that iptables has written.
func (s *liveState) restoreTables() (done []string, err error) {
	now, unreadable := readTables()
	if s.tables == nil && unreadable != nil {
		return nil, nil
	}
	names := slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(s.tables)))
	if s.tables == nil { // nft has come since, and the other tables may be older than the run
		names = []string{resources.FirewallTable}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if now[name] == s.tables[name] {
			continue
		}
		script := fmt.Sprintf("add table %[1]s\ndelete table %[1]s\n%s", name, s.tables[name])
		if _, failure := command(script, "nft", "-f", "-"); failure != nil {
			err = errors.Join(err, fmt.Errorf("cannot restore table %s: %w", name, failure))
			continue
		}
		done = append(done, "restored the nftables table "+name)
	}
	return done, err
}

func readTables() (map[string]string, error) {
	ruleset, err := command("", "nft", "--stateless", "list", "ruleset")
	if err != nil {
		return nil, err
	}
	tables, name := map[string]string{}, ""
	for line := range strings.Lines(ruleset) {
		if words := strings.Fields(line); strings.HasPrefix(line, "table ") && len(words) > 2 {
			name = words[1] + " " + words[2]
		}
		if name != "" {
			tables[name] += line
		}
		if line == "}\n" {
			name = ""
		}
	}
	return tables, nil
}

func command(input string, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	out, err := host.NewView(host.OS()).Query(ctx, host.Command{Argv: argv, Stdin: input, StandardPath: true})
	if err == nil && out.Exit != 0 {
		err = fmt.Errorf("%s exited with status %d: %s", strings.Join(argv, " "), out.Exit, strings.TrimSpace(out.Stderr))
	}
	return out.Stdout, err
}
