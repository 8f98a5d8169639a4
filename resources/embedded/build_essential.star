DEBIAN = ["autoconf", "binutils-doc", "bison", "build-essential", "flex", "gettext", "ncurses-dev"]
FEDORA = ["autoconf", "bison", "flex", "gcc", "gcc-c++", "gettext", "kernel-devel", "make", "m4", "ncurses-devel", "patch"]
SUSE = ["autoconf", "bison", "flex", "gcc", "gcc-c++", "kernel-default-devel", "make", "m4"]
PACKAGES = {"debian": DEBIAN, "rhel": FEDORA, "fedora": FEDORA, "amazon": FEDORA, "suse": SUSE}

resource_type(
    "build_essential",
    doc = "Installs what it takes to compile programs in C and C++, on the families of Debian, Red Hat and SUSE. Its name is only a label.",
    actions = {"install": "Installs the packages that Chef's resource of this name does. On another family it is a compile error."},
    example = """build_essential("compilers")""",
)

def install(ctx, r):
    if platform.family not in PACKAGES:
        fail("build_essential knows no packages for the family %s. Install the compilers with package." % platform.family)
    package(PACKAGES[platform.family])

provider("build_essential", provides = "build_essential", doc = "Is made of `package`.", expand = {"install": install})
