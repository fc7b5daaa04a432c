# The description of a cluster. After a change, run "cluster apply".
version: 1
name: physics

# How to log in: as root, or as a user with sudo. What is not set comes from ssh_config.
# ssh:
#   user: admin
#   key: ~/.ssh/id_ed25519

# Roles: controller, dbd, login, compute. CPUs, memory and GPUs are discovered unless set here.
hosts:
  - name: ctl1
    address: 10.1.0.1
    roles: [controller, login]
  - name: ctl2
    address: 10.1.0.2
    roles: [login]
  - name: db.example.org
    roles: [dbd]
  - name: g1
    address: gpu1.example.org
    roles: [compute]
    cpus: 32
    sockets: 2
    cores_per_socket: 8
    threads_per_core: 2
    memory: 64000M
    gres:
      - name: gpu
        type: v100
        count: 2
        files: /dev/nvidia[2-3]
  - name: g2
    address: gpu2.example.org
    roles: [compute]
    cpus: 32
    sockets: 2
    cores_per_socket: 8
    threads_per_core: 2
    memory: 64000M
    gres:
      - gpu:v100:2
  - name: n[08-11]
    address: 10.1.1.[8-11]
    roles: [compute]
    cpus: 32
    sockets: 2
    cores_per_socket: 8
    threads_per_core: 2
    memory: 64000M
    features: [ib]
    settings:
      Weight: 5
  - name: spare
    roles: [compute]

# A partition without nodes has every compute host.
partitions:
  - name: short
    nodes: n[08-11]
    max_time: 00:30:00
    settings:
      DefMemPerNode: 8000
  - name: long
    default: true
    max_time: 2-00:00:00
    default_time: 01:00:00
    settings:
      DefMemPerCPU: 1000
      AllowGroups: staff
  - name: closed
    nodes: []
    settings:
      DefMemPerCPU: 1000
      State: DOWN

# People to create on every host, with one UID.
# users:
#   - name: alice
#     ssh_keys: ssh-ed25519 AAAA...

# Folders that one host exports over NFS and the others mount.
# shared:
#   - path: /home

# The SMTP server for job notices.
# mail:
#   server: smtp.example.org:25
#   from: cluster@example.org

# Further keys of slurm.conf. "cluster config" prints the result.
settings:
  PrivateData: jobs
  KillWait: 20
  SelectTypeParameters: CR_Core_Memory
