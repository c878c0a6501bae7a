"""The daemon's file as it ships, and other releases of it, sound or faulty."""

import functools
import io
import zipfile

from ansible_collections.poolnet.htcondor.plugins.plugin_utils._daemon_file import build_daemon_file

shipped = functools.cache(build_daemon_file)


def edited(member, edit):
    content = shipped().content
    output = io.BytesIO()
    output.write(content[: content.index(b"PK\3\4")])
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(output, "a") as new:
        assert member in old.namelist()
        for name in old.namelist():
            text = old.read(name).decode()
            new.writestr(name, edit(text) if name == member else text)
    return output.getvalue()


def release(version):
    return edited("__main__.py", lambda text: text.replace(shipped().version, version))


def with_fault(module, code):
    """The file, with `code` added to the end of one of the daemon's modules."""
    return edited(f"poolnet/_daemon/{module}.py", lambda text: f"{text}\n{code}\n")
