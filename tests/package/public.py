"""The modules and roles that users may call, as the tree has them."""

import yaml
from lab.playbooks import PROJECT

MODULES = sorted(file.stem for file in PROJECT.glob("plugins/modules/[!_]*.py"))
ROLES = sorted(folder.name for folder in PROJECT.glob("roles/*"))


def entry_points(role):
    specs = PROJECT / "roles" / role / "meta/argument_specs.yml"
    return yaml.safe_load(specs.read_text())["argument_specs"]
