//go:build system && linux

package system

import (
	"encoding/json"
	"fmt"
	"strings"

	"simmer/test/testhost"
)

func sshPackages() []string {
	return []string{"cron", "iproute2", "nftables", "openssh-server", "sudo"}
}

// operatorScript gives root a key, and makes the accounts that it logs in to.
const operatorScript = `mkdir -p /run/sshd /root/.ssh /hosts
ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519
cp /root/.ssh/id_ed25519.pub /etc/ssh/operator_keys
printf 'AuthorizedKeysFile /etc/ssh/operator_keys\nListenAddress 127.0.0.1\n' >/etc/ssh/sshd_config.d/operator.conf
for user in admin careful guest; do useradd -m -s /bin/bash $user; done
echo careful:sesame | chpasswd
printf 'admin ALL=NOPASSWD: ALL\ncareful ALL=ALL\n' >/etc/sudoers.d/operators
echo 'KexAlgorithms curve25519-sha256' >/root/.ssh/config`

// hostScript starts the sshd of host $1 on port $2. The host has its own name, key, /etc, /opt, /var/lib, /tmp
// and /mnt, which are in /hosts/$1. The script $3 runs on it first.
const hostScript = `top=/hosts/$1
mkdir -p $top/opt $top/var/lib/sudo $top/mnt $top/tmp
cp -a /etc $top
rm $top/etc/ssh/ssh_host_*
ssh-keygen -q -t ed25519 -N '' -f $top/etc/ssh/ssh_host_ed25519_key
printf '127.0.0.1 localhost\n127.0.1.1 %s\n' $1 >$top/etc/hosts
printf 'Port %s\nPidFile /mnt/sshd.pid\n' $2 >$top/etc/ssh/sshd_config.d/port.conf
printf 'Host %s %s.alias\n  HostName 127.0.0.1\n  Port %s\n' $1 $1 $2 >>/root/.ssh/config
echo "[127.0.0.1]:$2 $(cat $top/etc/ssh/ssh_host_ed25519_key.pub)" >>/root/.ssh/known_hosts
unshare --mount --uts sh -ec '
	for dir in etc opt var/lib mnt tmp; do mount --bind /hosts/$1/$dir /$dir; done
	hostname $1
	eval "$2"
	/usr/sbin/sshd -E /mnt/sshd.log
	until [ -s /mnt/sshd.pid ]; do sleep 0.01; done' sh $1 "$3"`

// An operator pushes the recipe of a machine to hosts on loopback.
type operator struct {
	machine
	ports *int
}

func (o operator) startHost(name, prepare string) {
	o.Helper()
	*o.ports++
	o.sh(hostScript, name, fmt.Sprint(*o.ports), prepare)
}

func (o operator) repo() string { return o.folder() + "/repo" }

// site gives every node a recipe.
func (o operator) site(recipe string) {
	o.Helper()
	o.recipe(recipe)
	o.write(o.repo()+"/nodes/default.yaml", "run_list: [a]\n")
}

func (o operator) secret(name, text string) {
	o.Helper()
	o.sh(`mkdir -p "$1/secrets"; cp /root/.ssh/id_ed25519.pub "$1/secrets/recipients"
		printf %s "$3" | simmer secret set --repo "$1" "$2"`, o.repo(), name, text)
}

// A pushReport is what push --json printed.
type pushReport struct {
	OK, Failed, Skipped int
	Hosts               []struct {
		Host, Node, Status, Error string
		Copied, Confirmed         bool
		Result                    struct{ Changed int }
		Reverted                  *struct{ Error string }
		Written                   []string
	}
	whole testhost.Result
}

// push takes its arguments as shell text.
func (o operator) push(args string) (r pushReport) {
	o.Helper()
	r.whole = o.host.Run(`simmer push --json --repo "$1" `+args, o.repo())
	if err := json.Unmarshal([]byte(r.whole.Stdout), &r); err != nil || (r.OK == len(r.Hosts)) != (r.whole.Status == 0) {
		o.Fatalf("cannot read the report: %v\n%v", err, r.whole)
	}
	return r
}

// ends checks the hosts' statuses, which want has with spaces between.
func (o operator) ends(r pushReport, want string) pushReport {
	o.Helper()
	var got []string
	for _, h := range r.Hosts {
		got = append(got, h.Status)
	}
	if strings.Join(got, " ") != strings.TrimSpace(want) {
		o.Fatalf("the hosts ended as %q, want %q\n%v", got, want, r.whole)
	}
	return r
}

func (o operator) says(text string, want ...string) {
	o.Helper()
	for _, piece := range want {
		if !strings.Contains(text, piece) {
			o.Errorf("this does not say %q:\n%s", piece, text)
		}
	}
}

// await is shell text that defines a function, which waits until its command succeeds.
const await = `await() { for try in $(seq 1200); do "$@" >/dev/null 2>&1 && return; sleep 0.1; done; echo "never: $*" >&2; exit 1; }
`
