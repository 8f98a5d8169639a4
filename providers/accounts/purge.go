package accounts

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"simmer/providers"
	"simmer/providers/access"
	"simmer/providers/etc"
	"simmer/providers/files"
	"simmer/providers/host"
	"simmer/providers/sshd"
	"simmer/resources"
	"simmer/resources/claim"
)

// checkPruning keeps a way in when a resource is removed only because it has left the plan.
func checkPruning(t *providers.Turn, removal access.Removal) error {
	if !t.Pruning {
		return nil
	}
	return access.Check(t, removal)
}

func purgeUsers(ctx context.Context, t *providers.Turn) error {
	t.Unsure("an earlier change may bring an account")
	rows, err := readTable(t.Host, "/etc/passwd", passwdColumns)
	if err != nil {
		return err
	}
	claims, damage := t.Claims(ctx, func(c claim.Claim) bool { return c.Thing == claim.User })
	keep := files.Patterns(t, "keep")
	var strays table
	var names []string
	for _, row := range rows {
		name := row[colName]
		uid, err := strconv.ParseInt(row[colID], 10, 64)
		inRange := err == nil && t.Props.Get("min_uid").Int() <= uid && uid <= t.Props.Get("max_uid").Int()
		if !inRange || keep.Matches(name) {
			continue
		}
		mentions := func(c claim.Claim) bool { return claim.Fits(c.Name, name) || c.Name == row[colID] }
		switch {
		case slices.ContainsFunc(claims, func(c claim.Claim) bool { return c.Role != claim.Uses && mentions(c) }):
		case slices.ContainsFunc(claims, mentions):
			t.Log(slog.LevelWarn, "user "+name+" is not declared, but stays, since a resource still names it as an owner, a member or the like")
		default:
			strays, names = append(strays, row), append(names, name)
		}
	}
	if len(strays) == 0 {
		return nil
	}
	if damage != nil {
		return damage
	}
	if err := access.Check(t, access.Removal{Users: names}); err != nil {
		return fmt.Errorf("cannot remove %s: %w", strings.Join(names, ", "), err)
	}
	for _, row := range strays {
		if err := removeAccount(t, row); err != nil {
			return err
		}
	}
	return nil
}

func purgeKeys(ctx context.Context, t *providers.Turn) error {
	t.Unsure("an earlier change may bring a key")
	paths, err := keyFiles(ctx, t)
	if err != nil {
		return err
	}
	removal := access.Removal{Rewritten: map[string]string{}}
	for _, path := range paths {
		found, have, err := t.Host.FollowSafely(path)
		if err != nil {
			return err
		}
		if _, done := removal.Rewritten[found]; done || have.Kind != host.Regular {
			continue
		}
		text, removed, err := withoutStrays(ctx, t, found)
		if err != nil {
			return err
		}
		if len(removed) == 0 {
			continue
		}
		removal.Rewritten[found] = text
		t.Propose(providers.Change{
			Summary: "remove from " + found + ": " + strings.Join(removed, ", "),
			Op:      host.Write{Path: found, Content: host.Content{Text: text}, Backups: host.DefaultBackups},
		})
	}
	if len(removal.Rewritten) == 0 {
		return nil
	}
	if err := access.Check(t, removal); err != nil {
		return fmt.Errorf("cannot remove the keys of %s that are not declared: %w", t.Props.Get("user").String(), err)
	}
	return nil
}

// keyFiles returns the files that may hold the user's keys, and none if there is no such user.
func keyFiles(ctx context.Context, t *providers.Turn) ([]string, error) {
	if given := t.Props.Get("path"); !given.IsNull() {
		return []string{given.Str()}, nil
	}
	u, err := t.Host.User(ctx, t.Props.Get("user").String())
	if errors.As(err, new(*host.MissingError)) || err == nil && u.Name == "" {
		t.Log(slog.LevelWarn, "there is no user "+t.Props.Get("user").String())
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return sshd.ReadConfig(t.Host).AllKeyFiles(u.Name, fmt.Sprint(u.UID), u.Home), nil
}

// withoutStrays returns a file's text with only its comments and its declared keys, and says what that leaves out.
func withoutStrays(ctx context.Context, t *providers.Turn, file string) (text string, removed []string, err error) {
	old, err := etc.Read(t.Host, file)
	if err != nil {
		return "", nil, err
	}
	claims, damage := claimsOn(ctx, t, file)
	if slices.ContainsFunc(claims, func(c claim.Claim) bool { return c.Role == claim.Owns }) {
		t.Log(slog.LevelWarn, file+" is left to the resource that manages the whole file")
		return old, nil, nil
	}
	text = etc.Rewrite(old, func(lines []string) (kept []string) {
		for _, line := range lines {
			key, isKey := sshd.ParseKeyLine(line)
			part := resources.KeyPart(key.Data)
			hashed := claim.HashedPart(part)
			declares := func(c claim.Claim) bool { return isKey && (c.Part == part || c.Part == hashed) }
			switch bare := strings.TrimSpace(line); {
			case bare == "" || bare[0] == '#' || slices.ContainsFunc(claims, declares):
				kept = append(kept, line)
			case isKey:
				removed = append(removed, key.Description)
			default:
				removed = append(removed, "a line that holds no key")
			}
		}
		return kept
	})
	switch {
	case len(removed) == 0:
		return text, nil, nil
	case damage != nil:
		return "", nil, damage
	}
	return text, removed, checkOnlyKeys(claims, file)
}

// claimsOn returns what the plans want of a file. The error says that this may not be all.
func claimsOn(ctx context.Context, t *providers.Turn, file string) (claims []claim.Claim, err error) {
	byFile, err := providers.Cached(t, "purge_authorized_keys claims", func() (map[string][]claim.Claim, error) {
		all, damage := t.Claims(ctx, func(c claim.Claim) bool { return c.Thing == claim.File && c.Decides() })
		byFile, found := map[string][]claim.Claim{}, map[[2]string]string{}
		for _, c := range all {
			place := [2]string{c.Home, c.Name}
			if _, known := found[place]; !known {
				found[place] = locate(ctx, t.Host, c)
			}
			byFile[found[place]] = append(byFile[found[place]], c)
		}
		return byFile, damage
	})
	return byFile[file], err
}

// locate returns the file that a claim leads to, or "".
func locate(ctx context.Context, view *host.View, c claim.Claim) string {
	path := c.Name
	if c.Home != "" {
		u, err := view.User(ctx, c.Home)
		if err != nil {
			return ""
		}
		path = host.Join(host.Join("/", u.Home), c.Name)
	}
	found, _, _ := view.Follow(path)
	return found
}

// checkOnlyKeys refuses to purge a file that has lines which a plan wants and no claim on a key tells.
func checkOnlyKeys(claims []claim.Claim, file string) error {
	for _, c := range claims {
		isKey := strings.HasPrefix(c.Part, resources.KeyPart("")) || c.From == "" // another plan's claims do not tell
		switch {
		case !c.Known():
			return fmt.Errorf("cannot tell which keys %s should have, since one is deferred text that cannot be had now", file)
		case c.Role == claim.Edits && !isKey:
			return fmt.Errorf("cannot purge %s: another sort of resource writes it too; declare its keys with ssh_authorized_key", file)
		}
	}
	return nil
}
