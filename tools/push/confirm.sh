# Gives a run its confirmation, by renaming the file $1 to $2.
echo simmer-push: root;
mv "$1" "$2" && echo simmer-push: confirmed
