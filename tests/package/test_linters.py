"""Ansible's own checks of a collection. `make sanity` adds those that download their tools."""

import re
import sysconfig

from daemon.rig.tools import TOOLS
from package.copies import succeed

OFFLINE = """
action-plugin-docs compile empty-init ignores line-endings no-assert no-get-exception
no-illegal-filenames no-smart-quotes replace-urlopen shebang symlinks use-argspec-type-path
use-compat-six
"""


def test_the_sanity_tests_that_run_offline():
    # Not every ansible-core has them all.
    known = succeed("tools/sanity", "--list-tests").output.split()
    wanted = set(OFFLINE.split()).intersection(known)
    assert {"action-plugin-docs", "compile", "shebang"} <= wanted
    python = f"--python={sysconfig.get_python_version()}"
    run = succeed("tools/sanity", "--color=no", python, *(f"--test={name}" for name in wanted))
    assert set(re.findall(r'Running sanity test "(\S+)"', run.output)) == wanted


def test_antsibull_docs(installed):
    installed.run(
        *(TOOLS / "antsibull/bin/antsibull-docs", "lint-collection-docs", "--plugin-docs"),
        *("--validate-collection-refs=self", "--disallow-unknown-collection-refs", installed.path),
    )
