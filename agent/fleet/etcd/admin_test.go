package etcd_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"simmer/agent/fleet/etcd"
	"simmer/test/etcdtest"
)

func calls(cluster *etcdtest.Cluster, method string) float64 {
	return cluster.Metric(`grpc_server_started_total{grpc_method="` + method + `"}`)
}

func TestCertificatesAndRoles(t *testing.T) {
	t.Parallel()
	cluster := etcdtest.Start(t, etcdtest.Options{TLS: true})
	cluster.EnableAuth()
	root, ctx := cluster.Client(), t.Context()
	own, shared := etcd.Permission{Span: etcd.Prefix("own/"), Write: true}, etcd.Permission{Span: etcd.Key("shared")}
	for range 2 {
		ok(t, root.SetRole(ctx, "node", own, shared))
		ok(t, root.SetUser(ctx, "web", "", "", "node"))
	}
	if n := calls(cluster, "RoleGrantPermission"); n != 2 {
		t.Errorf("two permissions took %v grants", n)
	}
	web := open(t, cluster.Config("web"))
	w := follow(t, web, etcd.Prefix("own/"), do(t, web).Revision)
	do(t, web, put("own/a"), etcd.Get(shared.Span))
	w.expect("own/a")
	fails(t, try(t, web, put("shared")), etcd.ErrDenied, "permission denied")
	fails(t, web.SetRole(ctx, "node"), etcd.ErrDenied, "")
	follow(t, web, etcd.Prefix("shared"), 1).expectEnd(etcd.ErrDenied, "")

	shared.Write = true
	ok(t, root.SetRole(ctx, "node", shared))
	do(t, web, put("shared"))
	fails(t, try(t, web, etcd.Get(own.Span)), etcd.ErrDenied, "")
	if err := root.SetUser(ctx, "web", "secret", "", "node"); err == nil || !strings.Contains(err.Error(), "certificate only") {
		t.Errorf("a password for a certificate's user: %v", err)
	}

	for range 2 {
		ok(t, root.DeleteUser(ctx, "web"))
		ok(t, root.DeleteRole(ctx, "node"))
	}
	fails(t, try(t, web, put("shared")), etcd.ErrDenied, "")
	fails(t, web.DeleteUser(ctx, "root"), etcd.ErrDenied, "")
	fails(t, try(t, open(t, cluster.Config("")), put("shared")), etcd.ErrDenied, "")
}

func TestTLSFaultsAndRotation(t *testing.T) {
	t.Parallel()
	cluster, other := etcdtest.Start(t, etcdtest.Options{TLS: true}), etcdtest.Start(t, etcdtest.Options{TLS: true})
	good, stranger := cluster.Config("web"), other.Config("web")
	with := func(c etcd.Config) *etcd.Client {
		c.Endpoints, c.Timeout = cluster.Endpoints(), time.Second
		return open(t, c)
	}
	fails(t, try(t, with(stranger)), etcd.ErrDown, "give the CA")
	fails(t, try(t, with(etcd.Config{CA: good.CA})), etcd.ErrDown, "client certificate")
	plain := etcd.Config{Endpoints: []string{strings.TrimPrefix(good.Endpoints[0], "https://")}, Timeout: 500 * time.Millisecond}
	fails(t, try(t, open(t, plain)), etcd.ErrDown, "check the scheme")

	stranger.CA = good.CA
	c := with(stranger)
	fails(t, try(t, c), etcd.ErrDown, "client certificate")
	ok(t, os.Rename(good.Cert, stranger.Cert))
	ok(t, os.Rename(good.Key, stranger.Key))
	do(t, c, put("a"))
}

func TestPasswords(t *testing.T) {
	t.Parallel()
	for _, tokens := range []string{"simple", "jwt"} {
		t.Run(tokens, func(t *testing.T) {
			t.Parallel()
			options := etcdtest.Options{TLS: true}
			if tokens == "jwt" {
				key := filepath.Join(t.TempDir(), "key")
				ok(t, os.WriteFile(key, []byte("a key to sign tokens"), 0o600))
				options.Flags = []string{"--auth-token=jwt,sign-method=HS256,ttl=2s,priv-key=" + key}
			}
			cluster := etcdtest.Start(t, options)
			root, ctx := cluster.Client(), t.Context()
			config := cluster.Config("nobody")
			config.User, config.PasswordFile = "web", filepath.Join(t.TempDir(), "password")
			ok(t, os.WriteFile(config.PasswordFile, []byte("one\r\n"), 0o600))
			c := open(t, config)
			do(t, c, put("own/a"))

			ok(t, root.SetRole(ctx, "node", etcd.Permission{Span: etcd.Prefix("own/"), Write: true}))
			ok(t, root.SetUser(ctx, "web", "one", "", "node"))
			cluster.EnableAuth()
			before := calls(cluster, "Authenticate")
			var callers sync.WaitGroup
			for range 10 {
				callers.Go(func() {
					if err := try(t, c, etcd.Get(etcd.Key("own/a"))); err != nil {
						t.Error(err)
					}
				})
			}
			callers.Wait()
			if n := calls(cluster, "Authenticate") - before; n != 1 {
				t.Errorf("logged in %v times", n)
			}

			// Signed tokens expire, and a restart forgets simple ones.
			if tokens == "jwt" {
				time.Sleep(3 * time.Second)
			} else {
				cluster.Restart(0)
			}
			follow(t, c, etcd.Prefix("own/"), 1).expect("own/a")
			follow(t, c, etcd.Prefix("other/"), 1).expectEnd(etcd.ErrDenied, "permission denied")
			ok(t, root.SetRole(ctx, "another"))
			do(t, c, put("own/b"))

			ok(t, root.SetUser(ctx, "web", "two", "other/"))
			fails(t, try(t, open(t, config), put("own/c")), etcd.ErrDenied, "check the user and password")
			ok(t, os.WriteFile(config.PasswordFile, []byte("two"), 0o600))
			do(t, c, put("own/c"))
		})
	}
}
