"""What the types for package repositories share."""

def file_name(value):
    """A prop's check for a name that becomes a file's, which apt and dnf are strict about."""
    if not re.search(r"\A[A-Za-z0-9][A-Za-z0-9_.-]*\Z", value):
        return "it may have only letters, digits, \"_\", \".\" and \"-\", and starts with a letter or digit"
    return None

def words(value):
    """A prop's check for text that a file parts by spaces."""
    for text in listed(value):
        if type(text) == "string" and re.search(r"[\x00-\x20\x7f]", text):
            return "it must have no spaces or control characters"
    return None

def listed(value):
    """Returns a property that takes one thing or several as a list. None and False are none."""
    if type(value) == "list":
        return value
    return [] if type(value) in ("NoneType", "bool") else [value]

def joined(texts):
    """Is " ".join for texts that may be deferred."""
    whole = ""
    for i, text in enumerate(texts):
        whole += " " + text if i else text
    return whole

def refused(remedy):
    """Returns the prop for a property that Chef has and simmer leaves out."""
    return prop("any", check = lambda _: "it is not supported. " + remedy, doc = "Not supported. " + remedy)
