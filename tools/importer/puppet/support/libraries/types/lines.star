"""Reading and writing a file's lines at a resource's turn."""

def split_lines(text):
    """Returns the lines of a text without their newlines. A carriage return stays."""
    return text.removesuffix("\n").split("\n") if text else []

def write_lines(ctx, where, lines, mode = "0644"):
    """Proposes a file's new lines. The mode is for a file that is not there yet."""
    there = ctx.stat(where) != None
    ctx.change(
        ("update " if there else "create ") + where,
        write = where,
        content = "".join([line + "\n" for line in lines]),
        mode = None if there else mode,
        manage_symlink_source = True,
    )
