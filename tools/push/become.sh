# Runs the script $2 as root, with the arguments after it. $1 is sudo's prompt, or empty if there is no password.
# See remoteCommand for the form of these scripts.
prompt=$1;
shift;
echo;
echo simmer-push: connected;
[ "$(id -u)" = 0 ] && exec sh -c "$@";
command -v sudo >/dev/null || { echo "$(id -un) is not root, and the host has no sudo" >&2; exit 1; };
[ -z "$prompt" ] && exec sudo -H -n -- sh -c "$@";
exec sudo -H -S -p "$prompt" -- sh -c "$@"
