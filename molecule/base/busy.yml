---
- name: Make the lab busy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the short jobs
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, busy]
        chdir: "{{ playbook_dir }}/.."
      changed_when: true
