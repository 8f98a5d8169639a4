package packages

import (
	"strings"
	"testing"
)

// FuzzStatus checks that no stanzas before it change what dpkg's status says of a package.
func FuzzStatus(f *testing.F) {
	f.Add("Package: dpkg\nStatus: install ok installed\nArchitecture: amd64\nDescription: x\n y\n\nPackage: a\nArchitecture: amd64\nVersion: 1")
	f.Fuzz(func(t *testing.T, before string) {
		db := &database{records: map[string][]record{}}
		if db.parse("status", strings.NewReader(before+"\n\nPackage: a\nStatus: hold ok installed\nArchitecture: all\nVersion: 2\n")) != nil {
			return
		}
		if got := db.find("a"); !got.satisfies("2") || !got.held() {
			t.Errorf("after %q the package is %+v", before, got)
		}
	})
}

// FuzzOutput checks that nothing which a package manager prints, or keeps in its sources, brings a panic.
func FuzzOutput(f *testing.F) {
	for _, seed := range []string{
		"a:\n  Installed: 1\n  Candidate: 2\n  Version table:\n *** 1 500\n        500 http://x y/main amd64 Packages\n",
		"deb [arch=a] http://x y z\n\nTypes: deb\nURIs: http://x\nSuites: y\n",
		"Installing:\n a x86_64 1:2-3 base 1 k\n     replacing  b.noarch 1-1\nObsoleting Packages\na.x 1-1 r\n    b.x 1-1 @r\n",
		"[ebuild     U  ] >=a/b-1.2-r1:0::gentoo [1.1]\n", "Name : a\nDepends On : b>=1\n", "a (default: 1, 2)\n* a/b: c\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, text string) {
		parsePolicy(text)
		parseSourceList(text)
		parseDeb822(text)
		parseAnswers(text)
		parseDnfObsoletes(text)
		parseDnfUpdates(text)
		parseDnfLocks(text)
		parseDnfTransaction(text)
		parseGems(text)
		parseEmerge(text)
		parsePacmanList(text)
		parsePacmanRecords(text)
		parseAtom(text)
		parseRPMs(text)
		parseRelation(text)
	})
}
