#!/usr/bin/python3
"""Records in recorded.jsonl what Jinja2 makes of each line of cases.txt.

Needs Jinja2 3.1 and PyYAML (Debian: python3-jinja2, python3-yaml). In a case,
"⏎" is a newline, and "§" stands for each of SAMPLES in turn. Lines that start
with "## " are headings.
"""
import base64, copy, hashlib, itertools, json, os.path, pathlib, re, shlex

import jinja2, yaml

SAMPLES = ["nothing", "on", "port", "ratio", "word", "empty", "words", "conf.tls", "missing"]

here = pathlib.Path(__file__).parent
world = json.loads((here / "world.json").read_text())


class Undefined(jinja2.StrictUndefined, jinja2.ChainableUndefined):
    """An error to use, but its keys and fields are undefined too."""


env = jinja2.Environment(
    undefined=Undefined, trim_blocks=True, keep_trailing_newline=True,
    extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], loader=jinja2.DictLoader(world["templates"]))


def dump_yaml(indent, flow):
    return lambda v, **kw: yaml.dump(v, Dumper=yaml.CSafeDumper, **{"indent": indent, "default_flow_style": flow, "allow_unicode": True, **kw})


def flags(ignorecase, multiline):
    return (re.I if ignorecase else 0) | (re.M if multiline else 0)


# Ansible's filters that are thin covers for Python's library are held to that library.
env.filters.update(
    to_json=json.dumps,
    to_nice_json=lambda v, **kw: json.dumps(v, **{"indent": 4, "sort_keys": True, **kw}),
    to_yaml=dump_yaml(2, None), to_nice_yaml=dump_yaml(4, False),
    from_json=json.loads, from_yaml=yaml.safe_load,
    quote=lambda v: shlex.quote(str(v)),
    b64encode=lambda s: base64.b64encode(s.encode()).decode(), b64decode=lambda s: base64.b64decode(s).decode(),
    hash=lambda s, kind="sha1": hashlib.new(kind, s.encode()).hexdigest(),
    basename=os.path.basename, dirname=os.path.dirname, splitext=os.path.splitext, split=str.split,
    zip=zip, product=itertools.product, regex_escape=re.escape,
    regex_replace=lambda s, p, r="", ignorecase=False, multiline=False, count=0: re.sub(p, r, s, count=count, flags=flags(ignorecase, multiline)),
    regex_findall=lambda s, p, multiline=False, ignorecase=False: re.findall(p, s, flags(ignorecase, multiline)))


def record(source):
    try:
        return {"source": source, "output": env.from_string(source).render(copy.deepcopy(world["variables"]))}
    except Exception as e:
        return {"source": source, "error": type(e).__name__}


with open(here / "recorded.jsonl", "w") as out:
    for line in (here / "cases.txt").read_text().split("\n"):
        if line and not line.startswith("## "):
            for sample in SAMPLES if "§" in line else [""]:
                print(json.dumps(record(line.replace("⏎", "\n").replace("§", sample)), ensure_ascii=False), file=out)
