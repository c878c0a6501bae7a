---
# shared_port has put the files in place, but HTCondor is not running, as in an image.
__poolnet_staged: "{{ __shared_port_result.staged | default(false) }}" # noqa: var-naming[no-role-prefix]
