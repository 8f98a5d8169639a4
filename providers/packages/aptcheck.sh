# Has apt read a source before it is in place. Nothing but a temporary folder is written.
# $1 is the function to call. The source comes in the environment, since it may hold a secret:
# FOLDER and NAME place its file, TEXT is the file, and LOGINS is its part of auth.conf.
set -e
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
chmod 755 "$stage" # apt checks signatures as another user
mkdir -m 700 "$stage/sources.list.d"
mkdir -m 755 "$stage/lists"
umask 077

# try runs apt on the staged sources, and names them by their real folder.
try() {
	status=0
	"$@" -o "Dir::Etc::sourceparts=$stage/sources.list.d" >/dev/null 2>"$stage/said" || status=$?
	sed "s|$stage/sources.list.d|$FOLDER|g" "$stage/said" >&2
	return $status
}

# read_with reads the source together with the files of FOLDER that its arguments name.
read_with() {
	for name; do
		ln -s "$FOLDER/$name" "$stage/sources.list.d/$name"
	done
	printf %s "$TEXT" >"$stage/sources.list.d/$NAME"
	try apt-get update --print-uris -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=
}

# fetch_alone fetches the source's lists. Standard input stands for the keyring at $KEYRING.
fetch_alone() {
	cat >"$stage/keyring.gpg"
	chmod 644 "$stage/keyring.gpg"
	printf %s "$TEXT" | while IFS= read -r line || [ -n "$line" ]; do
		[ "$line" != "Signed-By: $KEYRING" ] || line="Signed-By: $stage/keyring.gpg"
		printf '%s\n' "$line"
	done >"$stage/sources.list.d/$NAME"
	{
		printf %s "$LOGINS"
		cat /etc/apt/auth.conf 2>/dev/null || true
	} >"$stage/auth.conf"
	# The machine's hooks would take this for a real update.
	printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success Post-Invoke-Stats >"$stage/apt.conf"
	umask 022
	try apt-get -q update -c "$stage/apt.conf" -o APT::Update::Error-Mode=any -o Acquire::Languages=none \
		-o Dir::Etc::sourcelist=/dev/null -o "Dir::Etc::netrc=$stage/auth.conf" \
		-o "Dir::State::lists=$stage/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=
}

"$@"
