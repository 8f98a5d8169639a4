package operate

import (
	"fmt"
	"testing"
	"time"

	"simmer/agent/fleet"
	"simmer/test/etcdtest"
)

// BenchmarkEnrol enrols a fleet at once, and then one more node. Run it with -benchtime 1x.
func BenchmarkEnrol(b *testing.B) {
	for _, size := range []int{500, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				cluster := etcdtest.Start(b, etcdtest.Options{TLS: true})
				cluster.EnableAuth()
				nodes := make([]string, size)
				for i := range nodes {
					nodes[i] = fmt.Sprint("web", i)
				}
				for i, batch := range [][]string{nodes, {"late"}} {
					began := time.Now()
					if err := Enrol(b.Context(), &fleet.Fleet{Client: cluster.Client(), Name: "default"}, Enrolment{As: AsNode}, batch); err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(time.Since(began).Seconds(), []string{"all-s", "one-more-s"}[i])
				}
			}
		})
	}
}
