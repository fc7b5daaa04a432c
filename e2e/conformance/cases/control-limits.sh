# Node states and partition settings, as scontrol changes them.
# mode: isolated

define <<'EOF'
node() { scontrol show node $1 | grep -oE 'State=\S+|Reason=.*' | paste -sd' '; }
# extra KEY=VALUE...: makes the partition "extra" for the rest of the check.
extra() {
	scontrol create partitionname=extra nodes='n[1-2]' "$@"
	trap 'scancel -t PD; scancel -t R; drained; scontrol delete partitionname=extra' EXIT
}
EOF

each --as root <<'EOF'
for k in 'state=drain reason=a' 'state=down reason=b' 'state=fail reason=c' reason= reason=d; do scontrol update nodename=n1 $k; node n1; done
scontrol update nodename=n1 reason=unused; node n1
j=$(alice running -w n1); scontrol update nodename=n1 state=drain reason=a; try scontrol update nodename=n1 state=idle; node n1
try scontrol update nodename=n1,n9,n2 comment=x; scontrol show node | grep -c Comment=x; scontrol update nodename=all comment=
scontrol update nodename=n1 weight=9; alice gets; scontrol update nodename=n1 weight=1
f=intel,avx512,ib; scontrol update node=n2 avail=$f,new active=$f,new; alice gets -C new; scontrol update node=n2 active=$f avail=$f
extra; scontrol show partition extra; try scontrol create partitionname=extra; try scontrol update partitionname=extra nodes=n9
extra; for k in nodes+=n3 nodes=+n4,-n1 nodes-=n2 nodes=; do scontrol update part=extra $k; scontrol show part extra | values Nodes; done; try alice sleeper -p extra
extra denyaccounts=c denyqos=normal alternate=debug overtimelimit=5 defmempercpu=100 jobdefaults=DefCpuPerGPU=2 lln=y priority=4; scontrol show part extra
extra hidden=yes; try alice scontrol show part extra; alice scontrol -a show part extra | sed -n 1p
extra state=drain alternate=debug; j=$(alice running -p extra); fields $j Partition
extra maxtime=5; j=$(alice sleeper -p extra -t 10); reason $j; scontrol update part=extra maxtime=20; await_state $j RUNNING
extra minnodes=2; alice gets -p extra; reason $(alice sleeper -p extra -N1)
extra maxmempernode=2000; reason $(alice sleeper -p extra --mem=3000)
extra maxmempercpu=1000; alice gets -p extra --mem=3000
extra rootonly=yes disablerootjobs=yes; try alice sleeper -p extra; try sleeper -p extra
extra exclusiveuser=yes; alice gets -p extra; bob gets -p extra
extra default=yes; sinfo -h -o %P; scontrol update part=extra default=no; try alice sleeper; scontrol update part=batch default=yes
EOF
