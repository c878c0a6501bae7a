---
# For a later smoke test: the files are in place, but HTCondor is not running, as in an image.
__poolnet_staged: "{{ __shared_port_result.staged | default(false) }}" # noqa: var-naming[no-role-prefix]
# A restart has moved the node to another port.
__poolnet_moved: "{{ __shared_port_result.moved | default(false) }}" # noqa: var-naming[no-role-prefix]
