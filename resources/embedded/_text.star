"""Checks and text that the embedded types share."""

MANAGED = "# Managed by simmer. Changes here will be overwritten.\n"

def one_line(value):
    """A prop's check that refuses text which would spill into another line of a file."""
    for text in value if type(value) == "list" else [value]:
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", str(text)):
            return "must be one line, without control characters"
    return None
