load("//_repository.star", "credentials", "file_name", "joined", "listed", "words")
load("//_text.star", "MANAGED")

def uri(value):
    if not re.search(r"\A(ppa:[^/]+/[^/]+\Z|(?:[a-z0-9+]+):/)", value):
        return "it must be a URL, or \"ppa:OWNER/NAME\""
    return words(value)

def keys(value):
    for key in listed(value):
        if re.search(r"\A(0x)?([0-9A-Fa-f]{8}){1,2}\Z", key):
            return "anyone can make a key with the same short id, so give the whole fingerprint"
    return None

def options(value):
    for option in listed(value):
        if not re.search(r"\A[A-Za-z][A-Za-z-]*[+-]?=\S+\Z", option):
            return "each must be one setting, such as \"check-valid-until=no\""
    return None

resource_type(
    "apt_repository",
    doc = "Adds a source of Debian packages, as a deb822 file under `/etc/apt/sources.list.d`. " +
          "Its keys go in a keyring under `/etc/apt/keyrings`, and are trusted for this source alone. " +
          "apt first tries the new source and keys along with its other sources, and if that fails nothing is changed. " +
          "A `.list` file of the same name is removed, and so is any file beside it that has only this source, as Chef's or Puppet's would.",
    props = {
        "repo_name": prop("string", from_name = True, check = file_name, doc = "Names the source's file and its keyring."),
        "uri": prop("string", required = ["add"], check = uri, doc = "The repository's URL, or `ppa:OWNER/NAME`. A PPA needs its fingerprint in `key` too. A user and password go into `/etc/apt/auth.conf.d/simmer-NAME.conf`, which only root can read."),
        "distribution": prop("string|bool", check = words, doc = "The suite; if unset, the node's own code name. For a flat repository, give its folder with a final `/`, or `False` for the top."),
        "components": prop("list", of = "string", default = [], check = words, doc = "The components; if there are none, `main`. A flat repository takes none."),
        "arch": prop("string|bool", check = words, doc = "The architectures to fetch, parted by commas."),
        "trusted": prop("bool", default = False, doc = "Takes its packages whether or not they are signed."),
        "deb_src": prop("bool", default = False, doc = "Fetches the lists of source packages too."),
        "key": prop("string|list|bool", of = "string", default = [], check = keys, doc = "The signing key, or a list of them. Each is a URL, an armored key, a whole fingerprint to fetch from `keyserver`, the absolute path of a file on the machine, or a file of `cookbook`."),
        "keyserver": prop("string", default = "keyserver.ubuntu.com", check = words, doc = "The host or URL from which a fingerprint's key is fetched. That is done once, and again while the copy has expired."),
        "key_proxy": prop("string|bool", doc = "The URL of a proxy through which to fetch keys."),
        "cookbook": prop("string", doc = "The cookbook whose `files/` holds the keys that are named by a relative path."),
        "signed_by": prop("path|bool", default = True, doc = "The path of a keyring that is on the machine already, in place of `key`."),
        "cache_rebuild": prop("bool", default = True, doc = "Fetches apt's lists after a change. Only this source's must arrive. If false, the source is written without being tried."),
        "options": prop("string|list", of = "string", default = [], check = options, doc = "More settings as a one-line source spells them, such as `check-valid-until=no`."),
        "credentials": credentials(lambda r: [r.uri]),
    },
    actions = {"add": "Writes the source and its keyring.", "remove": "Removes both."},
    removes = ["remove"],
    example = """apt_repository(
    "shop",
    uri = "https://apt.example.com/debian",
    components = ["stable"],
    key = "https://apt.example.com/signing-key.asc",
)""",
)

def sources_file(r, extension):
    return "/etc/apt/sources.list.d/" + r.repo_name + extension

def auth_file(r):
    return "/etc/apt/auth.conf.d/simmer-" + r.repo_name + ".conf"

def keyring_file(r):
    return "/etc/apt/keyrings/" + r.repo_name + ".gpg"

def download(r, url, **more):
    copy = cache_dir + "/apt-key-" + sha256(url)[:16]
    remote_file(copy, source = url, proxy = r.key_proxy if type(r.key_proxy) == "string" else None, **more)
    return copy

def lookup_url(r, fingerprint):
    server = re.sub(r"\Ahkps://", "https://", r.keyserver if "://" in r.keyserver else "https://" + r.keyserver)
    if server.startswith("hkp://"):
        server = "http" + server[3:] + ("" if re.search(r":[0-9]+/?\Z", server) else ":11371")
    return server.rstrip("/") + "/pks/lookup?op=get&options=mr&search=0x" + fingerprint

def keyring(r):
    """Declares what fetches the keys, and returns the properties that tell apt_source of them."""
    files, fingerprints, texts = [], [], []
    for key in listed(r.key):
        if "-----BEGIN" in key:
            texts.append(key)
            continue
        digits = key.replace(" ", "").removeprefix("0x")
        fingerprint = digits if re.search(r"\A([0-9A-Fa-f]{40}|[0-9A-Fa-f]{64})\Z", digits) else None
        if fingerprint:
            key = download(r, lookup_url(r, fingerprint), provider = "apt_key", extra = {"apt_key": {"fingerprint": fingerprint.upper()}})
        elif "://" in key:
            key = download(r, key)
        elif not key.startswith("/"):
            if not r.cookbook:
                fail("The key %r is a cookbook's file, so add cookbook = \"NAME\"." % key)
            source, key = key, cache_dir + "/apt-key-" + sha256(r.cookbook + "/" + key)[:16]
            cookbook_file(key, source = source, cookbook = r.cookbook)
        files.append(key)
        fingerprints.append(fingerprint)
    return {"keyring": keyring_file(r), "key_file": files, "fingerprint": fingerprints, "key_content": texts}

def suite(r):
    if r.distribution in (False, "", "/"):
        return "/"
    name = r.distribution if type(r.distribution) == "string" else facts["os"].get("distro", {}).get("codename")
    return name or fail("This node has no code name, so add distribution = \"SUITE\".")

def option_field(option):
    name, change, value = re.search(r"\A([A-Za-z-]+?)([+-]?)=(.*)", option).groups()
    name = {"arch": "Architectures", "lang": "Languages", "target": "Targets"}.get(name, name.title())
    return name + {"": "", "+": "-Add", "-": "-Remove"}[change], value.replace(",", " ")

def add(ctx, r):
    signed_by = r.signed_by if type(r.signed_by) == "string" else None
    own_keys = {}
    if listed(r.key):
        if r.signed_by != True:
            fail("A key is trusted only through the source's own keyring, so give either key or signed_by.")
        own_keys = keyring(r)
        signed_by = keyring_file(r)
    if signed_by and words(signed_by):
        fail("apt cannot use a keyring whose path has a space.")

    flat = suite(r).endswith("/")
    if flat and r.components:
        fail("A flat repository takes no components.")
    ppa = type(r.uri) == "string" and re.search(r"\Appa:(.*)", r.uri)
    fields = {
        "Types": "deb deb-src" if r.deb_src else "deb",
        "URIs": "https://ppa.launchpadcontent.net/" + ppa.group(1) + "/ubuntu" if ppa else r.uri,
        "Suites": suite(r),
        "Components": None if flat else joined(r.components or ["main"]),
        "Architectures": r.arch.replace(",", " ") if type(r.arch) == "string" and r.arch else None,
        "Signed-By": signed_by,
        "Trusted": "yes" if r.trusted else None,
    }
    fields.update([option_field(option) for option in listed(r.options)])
    content = MANAGED
    for name, value in fields.items():
        if type(value) != "NoneType":
            content += name + ": " + value + "\n"

    apt_source(
        sources_file(r, ".sources"),
        content = content,
        auth_file = auth_file(r),
        replaces = sources_file(r, ".list"),
        must_fetch = r.cache_rebuild,
        **own_keys
    )
    if r.cache_rebuild:
        # Never for their age: only when the sources or keys are newer than the lists.
        apt_update("for " + r.repo_name, frequency = "100000h", source = sources_file(r, ".sources"))

def remove(ctx, r):
    apt_keyring(keyring_file(r), action = "delete")
    file(auth_file(r), action = "delete")
    gone = [file(sources_file(r, extension), action = "delete") for extension in (".list", ".sources")]
    if r.cache_rebuild:
        apt_update("for " + r.repo_name, action = "nothing", source = sources_file(r, ".sources"), subscribes = [("update", part, "immediately") for part in gone])

provider("apt_repository", provides = "apt_repository", doc = "Is made of `apt_source` and `apt_update`, and of `remote_file` for keys that are fetched.", expand = {"add": add, "remove": remove})
