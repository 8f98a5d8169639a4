package packages

import (
	"testing"

	"simmer/providers/host"
	"simmer/test/testhost/standin"
)

func TestSun(t *testing.T) {
	m := standin.New(t, map[string]string{
		"/var/sadm/install/admin/default": "action=ask\n",
		"/srv/x.pkg":                      "",
		sunRecords + "/OLDx/pkginfo":      "PKG=OLDx\nVERSION=1.0\n",
		sunRecords + "/PARTIALx/pkginfo":  "VERSION=2.0,REV=1\n",
		sunRecords + "/PARTIALx/!I-Lock!": "",
	})
	m.Install(func(*host.Process) (string, int) { return "   PKGINST:  x\n   VERSION:  2.0,REV=1\n", 0 }, "pkginfo")
	m.Install(func(p *host.Process) (string, int) {
		m.Write(sunRecords+"/"+p.Argv[len(p.Argv)-1]+"/pkginfo", "VERSION=2.0,REV=1\n")
		return "", 10
	}, "pkgadd")
	m.Install(nil, "pkgrm")
	const source = `"source": "/srv/x.pkg"`
	takeAll(t, m, sunProvider(),
		step{"install", "NEWx", source + `, "options": "-G", "extra": {"adminfile": "/a", "responsefile": "/r"}`, "install NEWx", "pkgadd -n -a /a -r /r -d /srv/x.pkg -G NEWx"},
		step{"install", "NEWx", source, "", ""},
		step{"install", "OLDx", source, "", ""},
		step{"install", "OLDx", source + `, "version": "3"`, `error: the version there is "2.0,REV=1"`, ""},
		step{"upgrade", "OLDx", "", "error: cannot find file /var/spool/pkg", ""},
		step{"upgrade", "OLDx", source, "write " + sunAdmin + "; remove OLDx; install OLDx", "pkgrm -n -a " + sunAdmin + " OLDx\npkgadd -n -a " + sunAdmin + " -d /srv/x.pkg OLDx"},
		step{"upgrade", "OLDx", source, "", "pkginfo -l -d /srv/x.pkg OLDx"},
		step{"install", "PARTIALx", source, "remove PARTIALx; install PARTIALx", "PARTIALx"},
		step{"remove", "NEWx", `"extra": {"adminfile": "quiet"}`, "remove NEWx", "pkgrm -n -a quiet NEWx"},
		step{"remove", "NONEx", "", "", ""},
		step{"remove", "all", "", `error: is not "all"`, ""},
	)
}
