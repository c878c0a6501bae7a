---
- name: Take over the pool's networking
  ansible.builtin.import_playbook: playbooks/site.yml
