---
requires_ansible: ">=2.14.0"
plugin_routing:
  action:
    handoff:
      redirect: poolnet.htcondor._public_module
    health:
      redirect: poolnet.htcondor._public_module
    port_info:
      redirect: poolnet.htcondor._public_module
