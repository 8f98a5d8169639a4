package etcd

import (
	"flag"
	"log"
	"testing"
)

func TestMain(m *testing.M) {
	// These tests spend their time waiting for elections and leases, so more can run than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
