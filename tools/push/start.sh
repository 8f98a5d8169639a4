# Runs simmer from the folder $1 with the other arguments, after copying it from standard input if it is not there.
# It uses no temporary folder.
dir=$1;
shift;
fail() { echo "simmer-push: failed $*"; exit 1; };
echo "simmer-push: root $(uname -sm)";
read -r hash size || exit 1;

[ -d "$dir" ] || (umask 022; mkdir -p "$dir") || fail write;
# Whoever could write to the folder, or to one above it, could have root run anything.
open=$(
	up=$(cd "$dir" && pwd -P);
	set -- / "$dir/.";
	for path in "$up" "$dir"; do
		while [ -n "$path" ]; do set -- "$@" "$path/."; path=${path%/*}; done;
	done;
	find "$@" -prune "(" -perm -020 -o -perm -002 ")" -print -o -user 0 -o -print
) || fail write;
[ -z "$open" ] || fail open $open;

# The run is as the agent's would be, whatever the login has set.
umask 022;
cd / || exit 1;

# Hashing the copy at every push would take longer than most runs.
binary=$dir/simmer-$hash;
if [ -x "$binary" ] && [ $(wc -c <"$binary") -eq "$size" ]; then echo simmer-push: present; exec "$binary" "$@"; fi;

part=$dir/part-$$;
trap 'rm -f "$part"' EXIT;
trap 'exit 1' HUP INT PIPE TERM;
(umask 077; true >"$part") || fail write;
echo simmer-push: absent;
head -c "$size" >"$part" || fail write;
sum=$(sha256sum <"$part" 2>/dev/null || shasum -a 256 <"$part" 2>/dev/null || sha256 <"$part") || fail sum;
[ "${sum%% *}" = "$hash" ] || fail damaged;
chmod 755 "$part" || fail write;
[ -x "$part" ] || fail noexec;
"$part" --help >/dev/null </dev/null || fail run;
sync "$part" 2>/dev/null;
mv -f "$part" "$binary" || fail write;
# Other builds, and what a power cut has left, go once they are a day old. The pattern fits any hash.
any=$(echo "$hash" | sed "s/./[0-9a-f]/g");
find "$dir"/simmer-$any "$dir"/part-[0-9]* -prune -type f -mtime +0 -exec rm -f "{}" + 2>/dev/null;
echo simmer-push: present;
exec "$binary" "$@"
