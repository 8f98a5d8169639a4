resource_type(
    "puppet_ssh_keys",
    doc = "Takes keys out of an `authorized_keys` file by their comments, which is how Puppet knows them.",
    props = {
        "user": prop("string", required = True, doc = "Whose keys they are."),
        "file": prop("string", required = True, doc = "The file. `~/` stands for the user's home."),
        "comment": prop("string", doc = "Removes the keys that have this comment."),
        "unless_key": prop("string", doc = "With `comment`, a key that stays."),
        "keep": prop("list", of = "string", doc = "Removes all keys but those that have one of these comments."),
    },
    actions = {"purge": "Removes the keys."},
)
