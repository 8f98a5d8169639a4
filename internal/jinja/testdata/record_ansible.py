#!/usr/bin/python3
"""Records in ansible.jsonl what Ansible's template module makes of each line of ansible.txt.

Needs ansible-core 2.14, netaddr, passlib, and the collection ansible.utils on ANSIBLE_COLLECTIONS_PATH.
"""
import copy, json, pathlib, tempfile

import ansible.plugins.loader  # makes collections importable
from ansible.parsing.dataloader import DataLoader
from ansible.template import AnsibleEnvironment, Templar

here = pathlib.Path(__file__).parent
world = json.loads((here / "world.json").read_text())


def record(source, folder):
    templar = Templar(DataLoader()).copy_with_new_env(
        environment_class=AnsibleEnvironment, searchpath=[folder], available_variables=copy.deepcopy(world["variables"]))
    try:
        return {"source": source, "output": templar.do_template(source, escape_backslashes=False)}
    except Exception as e:
        return {"source": source, "error": type(e).__name__}


with tempfile.TemporaryDirectory() as folder, open(here / "ansible.jsonl", "w") as out:
    for name, text in world["templates"].items():
        pathlib.Path(folder, name).write_text(text)
    for line in (here / "ansible.txt").read_text().split("\n"):
        if line.startswith("§ "):
            samples = line[2:].split(" ; ")
        elif line and not line.startswith("## "):
            line = line.replace("⏎", "\n").replace("␍", "\r")
            for sample in samples if "§" in line else [""]:
                source = line.replace("§", sample)
                print(json.dumps(record(source, folder), ensure_ascii=False), file=out)
