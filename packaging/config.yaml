# simmer's settings for this machine. Each key is a flag with _ for -; see simmer(1) and
# simmer-agent(1). Values are the defaults, unless they are marked as examples.
#
# Set repo, and then turn on either the agent or the timer:
#   systemctl enable --now simmer
#   systemctl enable --now simmer-converge.timer
# After a later change:
#   systemctl reload simmer

# Example: a folder, a git URL, an archive or a published release. If it holds
# credentials, make this file mode 0600.
#repo: https://git.example.com/ops/site.git#ref=main

# Example: refuse whatever these keys have not signed.
#signers: /etc/simmer/allowed_signers

# Examples: the node's name is otherwise the machine's, and the repo gives the rest.
#node: web1.example.com
#environment: production
#run_list: role[web]

# Where backups, history and fetched revisions are kept.
#state_dir: /var/lib/simmer

# When the agent runs: an interval, or a cron line such as "TZ=UTC 30 2 * * *".
# Each node adds its own fixed part of the splay.
#schedule: "@every 30m"
#splay: 5m

# When a managed file is changed between runs: repair, report or off.
#drift: repair

# Example: change nothing from Friday evening until Monday morning.
#freeze: "0 17 * * FRI for 63h"

# Examples: Prometheus metrics, on a port of loopback or for a textfile collector.
#metrics_listen: 9732
#metrics_file: /var/lib/prometheus/node-exporter/simmer.prom

# Example: post each run's record as JSON.
#report_url: https://reports.example.com/simmer

# Examples: join a fleet. "simmer fleet enroll" makes this node's user in etcd.
#fleet: [https://etcd1.example.com:2379, https://etcd2.example.com:2379, https://etcd3.example.com:2379]
#fleet_ca: /etc/simmer/ca.pem
#fleet_cert: /etc/simmer/node.pem
#fleet_key: /etc/simmer/node.key
