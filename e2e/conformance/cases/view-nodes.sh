# sinfo's fields, grouping, filters and sort keys, on unlike nodes in many states.
# conf: NodeName=n5 CPUs=4 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=8192 TmpDisk=2048 Weight=5
# conf: NodeName=n10 CPUs=16 Sockets=2 RealMemory=32768
# conf: NodeName=a-long-node-name7 CPUs=2 CoresPerSocket=2 RealMemory=4000
# conf: PartitionName=a-long-partition Nodes=n[4-5,10],a-long-node-name7 PriorityTier=3 MinNodes=2 MaxNodes=3 OverSubscribe=EXCLUSIVE AllocNodes=head,n1 MaxCPUsPerNode=16 RootOnly=NO
# conf: PartitionName=secret Nodes=n10 Hidden=YES State=INACTIVE
# conf: PartitionName=closed Nodes=n5 AllowGroups=bob RootOnly=YES
# conf: PartitionName=empty State=DOWN

setup --as root <<'EOF'
alice running -w n1 -n8
alice running -w n2 -n2
bob running -p gpu -w n3 --gres=gpu:1 -c2 --mem=4G
scontrol update NodeName=n2 State=DRAIN Reason='leaving soon'
scontrol update NodeName=n4 State=DRAIN Reason='fan broke' Comment=spare Extra=more
scontrol update NodeName=n5 State=DOWN Reason='a power supply caught fire'
scontrol update NodeName=a-long-node-name7 State=FAIL Reason=disk
EOF

define <<'EOF'
names() { sinfo -h -N -o %N "$@" | uniq | paste -sd' '; }
EOF

each <<'EOF'
sinfo
sinfo -a -l
sinfo -s
sinfo -p gpu
sinfo -p secret,closed
sinfo -N -S N,P
sinfo -N -p gpu
sinfo -Nl -S N,P
sinfo -R -S E
sinfo -R -l -S E
sinfo -R -N -S N,P
sinfo -s -N -p gpu
sinfo -s -o %P
sinfo -n n3
sinfo -n n9
sinfo -N -n n9
sinfo -n 'n[1'
sinfo -d
sinfo -r -p batch
sinfo -T
sinfo -a -p gpu

sinfo -o '%c %m %d %w %X %Y %Z %z %N'
sinfo -a -o '%P %c %m %d %w %z %N'
sinfo -e -o '%P %c %m %N' -S '#P,c'
sinfo -o '%N %C %F %A %D'
sinfo -N -S N,P -o '%N %R %C %F %t %T'
sinfo -o '%D %T' -S t
sinfo -o '%G %f %b %N' -S f
sinfo -o '%a %l %N' -S l
sinfo -a -o '%R %a %g %h %r %s %B %S %I %p %L %M %V %i'
sinfo -o '%I %p %N' -S p
sinfo -o '%v %N'
sinfo -p debug -n n1 -o '%.3N|%3N|%.3n|%.3l|%.3P'
sinfo -p batch -o '%P %n'
sinfo -p batch -o '%N %E %u %U %H'
sinfo -O NodeList:30,AllocMem -S N
sinfo -O NodeList:30,GresUsed -S N
sinfo -O NodeList:30,Comment,Extra -S N
sinfo -O NodeList:30,StateComplete -S N
sinfo -ahNO nodehost:20,gres:12,gresused:24,statelong -S N,P
sinfo '-aho %F/%C'
sinfo -p batch -n n4 -o %all | sed -n 1p
sinfo -o '%#P|%j|%.5D'
sinfo -O 'bogus,nodes:5'
sinfo -o %P -O nodes
sinfo -l -o %P
sinfo -i x
sinfo -M demo -p gpu
sinfo -M all -h -p gpu
SINFO_FORMAT=%P sinfo -p gpu
SINFO_FORMAT=%P sinfo -s -p gpu
SINFO_FORMAT=%P sinfo -N -p gpu
SINFO_FORMAT=%P sinfo -l -p gpu
SINFO_PARTITION=gpu SINFO_SORT=t sinfo
SINFO_PARTITION=gpu sinfo -a -h -o %R
SINFO_ALL=1 sinfo -h -o %R

for s in idle alloc mix down drain drained draining drng fail comp unk maint resv no_respond all; do echo "$s: $(names -t $s)"; done
names -t 'IDLE&DRAIN'
names -t Down,Draining
sinfo -t sleepy
sinfo --helpstate

for key in c m d w t z E X Y Z f N; do echo "$key: $(names -S $key,N)"; done
for key in c m d w t z E X Y Z f N; do echo "$key: $(names -S -$key,N)"; done
for key in P -P '#P' '#-P' l,P -l,P p,P -s,P a,P D,P; do echo "$key: $(sinfo -a -h -S "$key" -o %R | paste -sd' ')"; done
EOF
