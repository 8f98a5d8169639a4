"""What the file types need both while compiling and at a resource's turn."""

_SHIFT = {"u": 6, "g": 3, "o": 0}
_BITS = {"r": 4, "w": 2, "x": 1}
_SET_ID = {"u": 0o4000, "g": 0o2000, "o": 0o1000}

def is_numeric(mode):
    return bool(re.fullmatch(r"0?[0-7]{1,4}", mode))

def is_symbolic(mode):
    return bool(re.fullmatch(r"[ugoa]*[-=+][-=+rstwxXugo]*(,[ugoa]*[-=+][-=+rstwxXugo]*)*", mode))

def wanted_mode(mode, current, is_folder):
    """Returns the octal digits that a mode of Puppet's gives to something whose mode is now current."""
    if is_numeric(mode):
        bits = int(mode, 8)
        if is_folder:  # whoever may read a folder may search it
            bits |= (bits & 0o444) >> 2
    else:
        bits = int(current, 8)
        searchable = is_folder or bits & 0o111 != 0
        for clause in mode.split(","):
            bits = _apply_clause(clause, bits, searchable)
    return sprintf("%04o", bits)

def _apply_clause(clause, before, searchable):
    whom, operations = re.match(r"([ugoa]*)(.*)", clause).groups()
    bits = before
    for who in set((whom or "a").replace("a", "ugo").elems()):
        operator = "+"
        for letter in operations.elems():
            mask = 0
            if letter in "+-=":
                operator = letter
                if letter == "=":
                    bits &= ~(7 << _SHIFT[who])
            elif letter in _SHIFT:
                mask = ((before >> _SHIFT[letter]) & 7) << _SHIFT[who]
            elif letter in _BITS:
                mask = _BITS[letter] << _SHIFT[who]
            elif letter == "X":
                mask = 1 << _SHIFT[who] if searchable else 0
            else:
                mask = _SET_ID[who] if letter == "s" else 0o1000
            bits = bits & ~mask if operator == "-" else bits | mask
    return bits

def fits(globs, name):
    """Whether a name fits one of the results of glob_pattern."""
    return any([(glob["hidden"] or not name.startswith(".")) and re.fullmatch(glob["pattern"], name) for glob in globs])
