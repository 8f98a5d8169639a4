# Checks for the local files that git would destroy without a word. They are in shell because
# they run between the fetch and the checkout: until then, the new commit's files are unknown.
# The other steps that hang on what an earlier command did are here too.
# Each function starts at the top of a work tree. Those named list_* print paths.

unset GIT_DIR # "git submodule foreach" sets it to a relative path
gitlink=160000
absent=000000
newline_mark=$(printf '\1')

# to_lines turns NUL-ended records into lines for read_path, which sets $file to the next one.
to_lines() {
	tr '\n\0' '\1\n'
}

read_path() {
	IFS= read -r file || return
	case $file in *"$newline_mark"*)
		file=$(printf '%s.' "$file" | tr '\1' '\n')
		file=${file%.}
	esac
}

is_file_or_link() {
	[ -L "$1" ] || { [ -e "$1" ] && [ ! -d "$1" ]; }
}

# list_uncommitted prints each path that it reads, unless the nearest repository's HEAD has that content.
list_uncommitted() {
	while read_path; do
		file=./$file
		folder=${file%/*}
		base=${file##*/}
		hash=unknown
		if [ -L "$file" ]; then
			hash=$(printf %s "$(readlink "$file")" | git -C "$folder" hash-object --stdin)
		elif [ -f "$file" ]; then
			hash=$(git -C "$folder" hash-object -- "$base")
		elif [ ! -e "$file" ]; then
			continue
		fi
		committed=$(git -C "$folder" rev-parse --verify --quiet "HEAD:./$base")
		if [ -z "$committed" ] || [ "$hash" != "$committed" ]; then
			printf '%s\n' "${file#./}"
		fi
	done
}

# list_in_folder prints what would be lost with folder $1. git looks into no submodule or other
# repository, so a folder that has one is checked file by file.
list_in_folder() {
	if git ls-files --stage -- ":(literal)$1" | grep -q "^$gitlink" || [ -n "$(find "./$1" -name .git -prune)" ]; then
		# A .git file only points to a repository, which stays. A .git folder is one.
		find "./$1" -name .git -prune -type d -print0 -o ! -name .git ! -type d -print0 |
			to_lines | cut -c 3- | list_uncommitted
	else
		git ls-files --others -- ":(literal)$1/"
	fi
}

# list_unindexed prints $1, unless the index has it as a file or link.
list_unindexed() {
	case $(git rev-parse --verify --quiet ":0:$1" >/dev/null && git ls-files --stage -- ":(literal)$1") in
	"" | "$gitlink"*) printf '%s\n' "$1" ;;
	esac
}

# list_in_the_way prints what is lost by writing the paths that "git diff-index $@" finds changed.
list_in_the_way() {
	git diff-index -z --no-renames --ignore-submodules=dirty "$@" -- | to_lines |
		while read -r new_mode old_mode _ && read_path; do
			new_mode=${new_mode#:}
			[ "$new_mode" != $absent ] || continue
			blocker=
			parent=$file
			while [ "$parent" != "${parent%/*}" ]; do
				parent=${parent%/*}
				if is_file_or_link "$parent"; then
					blocker=$parent
				fi
			done
			if [ -n "$blocker" ]; then
				list_unindexed "$blocker"
			elif is_file_or_link "$file"; then
				if [ "$new_mode" = $gitlink ] || [ "$old_mode" = $gitlink ]; then
					list_unindexed "$file"
				fi
			elif [ -d "$file" ] && [ "$new_mode" != $gitlink ]; then
				list_in_folder "$file"
			fi
		done
}

# stop_for fails if it reads any path, and names the first ten.
stop_for() {
	paths=$(sort -u | sed -n 1,10p)
	[ -n "$paths" ] || return 0
	printf '%s would destroy these local files in %s; move them away:\n%s\n' "$1" "$PWD" "$paths" >&2
	return 1
}

# check_stash guards the "reset --hard" that ends a stash. That also drops the edits to files
# that are marked assume-unchanged, which the stash does not hold.
check_stash() {
	{
		list_in_the_way HEAD
		git ls-files -v -z | to_lines | sed -n 's/^h //p' | list_uncommitted
	} | stop_for "a stash"
}

# check_checkout guards a checkout of commit $1.
check_checkout() {
	list_in_the_way --cached "$1" | stop_for "the checkout"
}

# check_new_submodules guards the folders of submodules that are not checked out. git forces
# the checkout of one whose repository it still has.
check_new_submodules() {
	git ls-files --stage -z | to_lines | grep "^$gitlink" | cut -f 2- |
		while read_path; do
			if [ ! -e "$file/.git" ] && { [ -e "$file" ] || [ -L "$file" ]; }; then
				find "./$file" ! -type d | cut -c 3-
			fi
		done | stop_for "a new submodule"
}

# move_submodule brings the submodule that it runs in to commit $1. "git submodule update"
# cannot be told to spare ignored files.
move_submodule() {
	if [ "$(git rev-parse --verify --quiet HEAD)" != "$1" ]; then
		has_commit "$1" || git fetch --quiet --no-recurse-submodules
		has_commit "$1" || git fetch --quiet --no-recurse-submodules -- "$(default_remote)" "$1" || return
		check_checkout "$1" || return
		git checkout --quiet --no-overwrite-ignore --no-recurse-submodules --detach "$1" -- || return
		git submodule --quiet sync || return
	fi
	check_new_submodules
}

has_commit() {
	git cat-file -e "$1^{commit}" 2>/dev/null
}

default_remote() {
	git config "branch.$(git symbolic-ref --quiet --short HEAD).remote" || echo origin
}

# move_submodules moves those that are checked out, each before its own.
move_submodules() {
	check_new_submodules || return
	git submodule --quiet foreach --recursive 'eval "$GUARD_FUNCTIONS"; move_submodule "$sha1"'
}

# register_submodules sets the submodules' URLs. git starts a relative one from the remote
# "origin", so that stands for URL $1 here, but not in the submodules' own submodules.
register_submodules() {
	git -c "remote.origin.url=$1" submodule --quiet init || return
	git -c "remote.origin.url=$1" submodule --quiet sync || return
	git submodule --quiet foreach 'git submodule --quiet sync --recursive'
}

# unlink_submodules removes the .git file of each submodule, once git needs none to find the rest.
unlink_submodules() {
	links=$(git submodule --quiet foreach --recursive 'printf "%s/.git\0" "$displaypath"' | to_lines)
	printf '%s\n' "$links" | while read_path; do
		[ -z "$file" ] || rm -f -- "$file" || return
	done
}

# fetch_if_missing asks remote $1 for commit $2 by its id.
fetch_if_missing() {
	has_commit "$2" || git fetch --quiet --no-recurse-submodules -- "$1" "$2"
}

# list_unedited prints the files that git takes for edited, though each is as git writes it.
list_unedited() {
	git diff-files -z --diff-filter=M --ignore-submodules | to_lines |
		while read -r old_mode new_mode blob _ && read_path; do
			[ "${old_mode#:}" = "$new_mode" ] && [ ! -L "$file" ] || continue
			have=$(git hash-object --no-filters -- "$file")
			if [ "$have" = "$blob" ] || [ "$have" = "$(git cat-file --filters ":0:$file" | git hash-object --stdin)" ]; then
				printf '%s\0' "$file" | to_lines
			fi
		done
}

# past_unedited runs the checkout of commit $1 that its other arguments spell. git would refuse
# to replace an unedited file that it takes for edited, so those go first, and return on a failure.
past_unedited() {
	commit=$1
	shift
	doomed=$(list_unedited | while read_path; do
		git diff --quiet HEAD "$commit" -- ":(literal)$file" || printf '%s\0' "$file" | to_lines
	done)
	[ -n "$doomed" ] || { "$@"; return; }
	printf '%s\n' "$doomed" | while read_path; do rm -f -- "$file"; done
	"$@" && return
	printf '%s\n' "$doomed" | while read_path; do git checkout-index --quiet -- "$file"; done
	return 1
}
