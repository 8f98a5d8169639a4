//go:build system && linux

package testhost

import (
	_ "embed" // for the recipe
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed offer.sh
var offerRecipe string

// Offer lets the root's apt install Debian packages, from a second repository.
// Each distinct list is downloaded once and cached.
func (r *Root) Offer(packages ...string) {
	r.t.Helper()
	r.CopyIn(r.download(packages), "/srv/offered")
	r.Must(`echo 'deb [trusted=yes] file:/srv/offered ./' >>/etc/apt/sources.list; apt-get update`)
}

func (r *Root) download(packages []string) string {
	r.t.Helper()
	dir := filepath.Join(cacheDir(r.t), "offer-"+shortHash(fmt.Sprint(offerRecipe, r.lower, packages)))
	defer lock(r.t, dir+".lock")()
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	need(r.t, "dpkg-scanpackages")
	building := dir + ".building"
	check(r.t, errors.Join(os.RemoveAll(building), os.Mkdir(building, 0o755)))
	topLayer, _, _ := strings.Cut(r.lower, ":")
	arguments := []string{"-c", offerRecipe, "offer.sh", filepath.Join(topLayer, "var/lib/dpkg/status"), building}
	output(r.t, exec.Command("sh", slices.Concat(arguments, packages)...))
	check(r.t, errors.Join(os.Rename(filepath.Join(building, "debs"), dir), os.RemoveAll(building)))
	return dir
}
