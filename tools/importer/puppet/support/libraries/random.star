"""Ruby's seeded random numbers, which are those of the Mersenne Twister. fqdn_rand draws one."""

_WORD = 0xffffffff

_SIZE = 624

def _seeded(seed):
    key = [(seed >> shift) & _WORD for shift in range(0, max(len("%x" % seed) * 4, 1), 32)]
    words = [key[0] if len(key) == 1 else 19650218]
    for i in range(1, _SIZE):
        words.append((1812433253 * (words[-1] ^ (words[-1] >> 30)) + i) & _WORD)
    if len(key) == 1:
        return words
    i = 1
    for step in range(2 * _SIZE - 1):
        mixed = words[i - 1] ^ (words[i - 1] >> 30)
        if step < _SIZE:
            words[i] = ((words[i] ^ (mixed * 1664525)) + key[step % len(key)] + step % len(key)) & _WORD
        else:
            words[i] = ((words[i] ^ (mixed * 1566083941)) - i) & _WORD
        i += 1
        if i == _SIZE:
            words[0], i = words[-1], 1
    words[0] = 0x80000000
    return words

def _next_word(words):
    """Appends the next word of the state, and returns it tempered."""
    i = len(words) - _SIZE
    y = (words[i] & 0x80000000) | (words[i + 1] & 0x7fffffff)
    y = words[i + 397] ^ (y >> 1) ^ (0x9908b0df if y & 1 else 0)
    words.append(y)
    y ^= y >> 11
    y ^= (y << 7) & 0x9d2c5680
    y ^= (y << 15) & 0xefc60000
    return y ^ (y >> 18)

def _draw(words, most):
    """A number that has no more bits than most, or None if it is greater."""
    mask = most
    for shift in [1, 2, 4, 8, 16, 32]:
        mask |= mask >> shift
    n = 0
    for shift in [32, 0]:
        if mask >> shift:
            n = (n | (_next_word(words) << shift)) & mask
            if n > most:
                return None
    return n

def below(limit, seed):
    """Random.new(seed).rand(limit)."""
    return several_below(1, limit, seed)[0]

def several_below(count, limit, seed):
    """The first results of rand(limit), of one Random.new(seed)."""
    if limit < 1:
        fail("The limit of a random number must be at least 1, not %d." % limit)
    words = _seeded(seed)
    return [_next_below(words, limit) for _ in range(count)]

def _next_below(words, limit):
    for _ in range(_SIZE):
        n = _draw(words, limit - 1)
        if n != None:
            return n
    fail("No random number was below %d." % limit)
