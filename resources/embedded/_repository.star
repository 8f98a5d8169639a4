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

def secrets_in(values):
    """Returns the passwords and tokens in URLs, or None. A deferred URL counts whole."""
    found = []
    for value in values:
        for url in listed(value):
            if type(url) in ("int", "float", "bool", "NoneType", "list", "dict"):
                continue
            if type(url) != "string":
                found.append(url)
                continue
            login = re.search(r"\A[A-Za-z0-9+]*[:;]?/+([^/]*:\S*?|[^/]{6,})@[^/@]*(?:/|\Z)", url)
            if login and not url.startswith("file:"):
                password = login.group(1).partition(":")[2]
                found += [login.group(1)] + ([password] if len(password) >= 6 else [])
            query = re.search(r"(?i)[?&]([^=&]*(?:auth|token|key|secret|pass|sig|credential)[^=&]*=.+)", url)
            if query:
                found.append(query.group(1))
    return found or None

def credentials(urls):
    """Returns the prop that keeps the secret parts of urls(r), a list, out of all output."""
    return prop(
        "list",
        of = "string",
        default = lambda r: secrets_in(urls(r)),
        sensitive = True,
        doc = "The passwords and tokens in its URLs, which simmer keeps out of all output. Leave it unset.",
    )

def refused(remedy):
    """Returns the prop for a property that Chef has and simmer leaves out."""
    return prop("any", check = lambda _: "it is not supported. " + remedy, doc = "Not supported. " + remedy)
