# Every key of format version 1. Later releases must read this file as it is.
version: 1
name: lab
ssh:
  user: admin
  key: ~/.ssh/id_ed25519
  known_hosts: known_hosts
hosts:
  - name: head
    address: 10.0.0.10
    roles: [controller, dbd, login]
  - name: node[01-03]
    address: 10.0.0.[11-13]
    roles: [compute]       # discovered
    features: [avx2, ib]
  - name: gpu1
    roles: [compute]
    ssh:
      host: gateway.example.org
      user: root
      port: 2222
    cpus: 32
    sockets: 2
    cores_per_socket: 8
    threads_per_core: 2
    memory: 64G
    gres:
      - name: gpu
        type: a100
        files: /dev/nvidia[0-1]
      - scratch:4K
    settings:
      Weight: 10
partitions:
  - name: batch
    nodes: node[01-03]
    default: true
    max_time: 5-00:00:00
    default_time: 1:00:00
  - name: all
    settings:
      AllowGroups: [staff, guests]
users:
  - name: alice
    uid: 2001
    ssh_keys: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g alice@laptop
  - bob
shared:
  - /home
  - path: /data
    server: gpu1
mail:
  server: smtp.example.org
  from: cluster@example.org
settings:
  KillWait: 60
  DefMemPerCPU: 2G
