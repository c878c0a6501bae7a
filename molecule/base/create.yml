---
- name: Start the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the pool in containers
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, up]
        chdir: "{{ playbook_dir }}/.."
      changed_when: true
