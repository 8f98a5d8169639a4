package fetch

import (
	"fmt"
	"strings"
	"testing"
)

func TestFindChecksums(t *testing.T) {
	right, wrong := strings.Repeat("a", 64), strings.Repeat("b", 64)
	groups := strings.Repeat(" AAAAAAAA", 4)
	for name, list := range map[string]string{
		"a namesake in a folder":     wrong + "  mac/app.tgz\n" + right + "  app.tgz\n",
		"a folder for each system":   wrong + "  ./app.tgz\n" + right + "  ./linux/app.tgz\n" + wrong + "  ./mac/app.tgz\n",
		"the path that it was built": right + "  /build/app.tgz\n" + wrong + "  myapp.tgz\n",
		"gpg":                        "app.tgz:" + groups + "\r\n        " + groups + "\r\n",
		"gpg with a long name":       "app.tgz: \n" + groups[1:] + "\n" + groups[1:] + "\n",
		"a digest":                   "sha256:" + right,
	} {
		if got := fmt.Sprint(findChecksums(list, []string{"/v1/linux/app.tgz"})); got != "["+right+"]" {
			t.Errorf("%s: got %s, want %s", name, got, right)
		}
	}
}
