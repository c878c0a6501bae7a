#cloud-config
# Sets up a worker at its first boot. The image needs HTCondor, not yet enabled, ansible-core, and
# this collection's tarball. Change the two servers' names, and the token.
write_files:
  - path: /etc/condor/config.d/10-pool.config
    content: |
      CONDOR_HOST = cm.example.org
      use role:get_htcondor_execute
  # Whoever can read the user data can read this, jobs too on some clouds. If your cloud has a store
  # for secrets, fetch it from there. It needs only READ, ADVERTISE_STARTD and ADVERTISE_MASTER.
  - path: /etc/condor/tokens.d/pool
    permissions: "0600"
    content: |
      THE-TOKEN
  - path: /etc/poolnet-first-boot.ini
    content: |
      [central_manager]
      cm.example.org poolnet_log_in=false
      [submit]
      submit.example.org poolnet_log_in=false
      [worker]
      this-worker ansible_connection=local poolnet_addresses="{{ lookup('pipe', 'hostname -I') }}"
      [all:vars]
      poolnet_pool_size=5000
      pool_firewall_action=drop

# HTCondor starts last, so that no job runs while the worker is set up.
runcmd:
  - export HOME=/root LC_ALL=C.UTF-8
  - ansible-galaxy collection install --offline /opt/poolnet-htcondor.tar.gz
  - ansible-playbook -i /etc/poolnet-first-boot.ini poolnet.htcondor.site --limit worker
  - systemctl enable --now --no-block condor
