//go:build system && linux

package main

import (
	"fmt"
	"strings"
	"testing"

	"simmer/test/testhost"
)

// siteRoot returns a root with the control repo of testdata/site.txtar, and with its packages on offer.
func siteRoot(b *testing.B) *testhost.Root {
	const cases = "../test/system/testdata/puppet/"
	root := testhost.NewPuppetRoot(b, cases+"common.txtar", cases+"modules.txtar", "testdata/site.txtar")
	tools := []string{"puppet-module-puppetlabs-haproxy", "puppet-module-saz-memcached", "strace", "time"}
	root.Offer(append(strings.Fields("apache2 ca-certificates gnupg haproxy less logrotate memcached mime-support ntp openssh-server openssl rsync sudo tzdata"), tools...)...)
	root.Must(`apt-get install --yes --no-install-recommends "$@"; sh -e /srv/case/prepare.sh`, tools...)
	return root
}

// BenchmarkSite applies a control repo with Puppet in one root, imports and converges it in another,
// and measures the runs after that, which must change nothing. The figures are medians.
func BenchmarkSite(b *testing.B) {
	for _, tool := range []struct{ name, runs string }{{"simmer", "11"}, {"puppet", "3"}} {
		b.Run(tool.name, func(b *testing.B) {
			figures := map[string][]float64{}
			for b.Loop() {
				for line := range strings.Lines(siteRoot(b).Must(`sh -e /srv/case/measure.sh "$@"`, tool.name, tool.runs)) {
					var variant, unit string
					var figure float64
					if _, err := fmt.Sscan(line, &variant, &unit, &figure); err != nil {
						b.Fatalf("cannot read %q: %v", line, err)
					}
					figures[variant+"-"+unit] = append(figures[variant+"-"+unit], figure)
				}
			}
			b.ReportMetric(0, "ns/op")
			for unit, all := range figures {
				b.ReportMetric(medianOf(all), unit)
			}
		})
	}
}
