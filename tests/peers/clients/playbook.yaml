- hosts: localhost
  gather_facts: false
  tasks:
    - azure.azcollection.azure_rm_resourcegroup: {name: peers, location: westeurope}
      when: state == "present"

    - azure.azcollection.azure_rm_aks:
        resource_group: peers
        name: shop
        dns_prefix: shop
        kubernetes_version: "{{ version }}"
        enable_rbac: true
        agent_pool_profiles: "{{ pools }}"
        state: "{{ state }}"

    - azure.azcollection.azure_rm_resourcegroup: {name: peers, state: absent}
      when: state == "absent"
