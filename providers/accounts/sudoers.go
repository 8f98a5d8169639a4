package accounts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"simmer/providers"
	"simmer/providers/access"
	"simmer/providers/etc"
	"simmer/providers/files"
	"simmer/providers/host"
	"simmer/resources"
)

// sudoersProvider serves the part of a sudo resource that is its file.
func sudoersProvider() *providers.Provider {
	return &providers.Provider{
		Name: "sudoers", Provides: []string{"file", "template"}, Parent: providers.NewRegistry(files.Providers()...).Find("file"),
		Doc: "Writes a file in `sudoers.d`, as a part of `sudo`. It fails if sudo does not read that folder, and puts the old file " +
			"back unless `visudo` accepts the new one together with all the others. It deletes Puppet's file of the same name.",
		Extra:   resources.Schema{{Name: "visudo", Kind: resources.Path, Doc: "The program that checks. If unset, the one in `PATH`."}},
		Actions: map[string]providers.Action{"create": writeSudoers, "delete": deleteSudoers},
	}
}

func writeSudoers(ctx context.Context, t *providers.Turn) error {
	folder, _ := host.Split(t.Props.Get("path").Str())
	main, err := access.MainSudoers(t, folder)
	if err != nil {
		return err
	}
	if err := retirePuppetsSudoers(ctx, t); err != nil {
		return err
	}
	if err := t.Super(ctx); err != nil || !t.Proposed() {
		return err
	}
	return checkWhole(ctx, t, main)
}

// checkWhole has the proposed change put back if it gives visudo a new complaint about the main file.
func checkWhole(ctx context.Context, t *providers.Turn, main string) error {
	file := t.Props.Get("path").Str()
	visudo := etc.Tool{Name: "visudo", Package: "sudo"}
	if given := t.Extra.Get("visudo"); !given.IsNull() {
		visudo.Name = given.Str()
	}
	known, err := aliasesToCome(t)
	if err != nil {
		return err
	}
	return access.CheckSudoers(ctx, t, visudo, main, file, known)
}

// aliasesToCome returns what visudo would say of the command aliases that the plan's files define,
// were it to meet one before its file is written.
func aliasesToCome(t *providers.Turn) (complaints []string, err error) {
	definition := regexp.MustCompile(`(?m)^\s*Cmn?d_Alias\s+(\w+)`)
	for _, peer := range t.Peers() {
		content, err := t.Content(peer.Props.Get("content")).Open()
		if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(content)
		_ = content.Close() // it was only read
		if err != nil {
			return nil, err
		}
		for _, match := range definition.FindAllSubmatch(text, -1) {
			complaints = append(complaints, fmt.Sprintf("Cmnd_Alias %q referenced but not defined", match[1]))
		}
	}
	return complaints, nil
}

func deleteSudoers(ctx context.Context, t *providers.Turn) error {
	if err := retirePuppetsSudoers(ctx, t); err != nil {
		return err
	}
	if err := t.Super(ctx); err != nil || !t.Proposed() {
		return err
	}
	if t.Pruning {
		if err := access.Check(t, access.Removal{Paths: []string{t.Props.Get("path").Str()}}); err != nil {
			return err
		}
	}
	// Another file may include this one by its name.
	folder, _ := host.Split(t.Props.Get("path").Str())
	main, err := access.MainSudoers(t, folder)
	if err == nil {
		err = checkWhole(ctx, t, main)
	}
	if errors.As(err, new(*host.CommandError)) {
		return err
	}
	return nil // rights can be taken away where sudo is gone, or does not read the folder
}

// retirePuppetsSudoers deletes Puppet's file for the same rule, whose old rights would stay in force.
// Its name starts with a priority, and has "-" for a dot. Chef's has the same name as simmer's.
func retirePuppetsSudoers(ctx context.Context, t *providers.Turn) error {
	folder, own := host.Split(t.Props.Get("path").Str())
	names, err := etc.List(t.Host, folder)
	for _, name := range names {
		priority, rule, _ := strings.Cut(name, "_")
		if strings.Trim(priority, "0123456789") != "" || rule != own && rule != strings.ReplaceAll(own, "__", "-") {
			continue
		}
		text, err := etc.ReadRegular(t.Host, host.Join(folder, name))
		if err != nil {
			return err
		}
		if etc.ByChefOrPuppet(text) {
			etc.Retire(ctx, t, host.Join(folder, name))
		}
	}
	return err
}
