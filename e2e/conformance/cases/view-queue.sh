# squeue's fields, formats, filters and sort keys, on jobs of many shapes and in many states.
# conf: PartitionName=secret Nodes=n4 Hidden=YES PriorityTier=2

setup --as root <<'EOF'
script steps.sh 'srun -n2 -J inner -t 20 sh -c "touch started; exec sleep 600" &' 'exec sleep 600'
alice submit -N2 -n4 -t 600 steps.sh x y && await test -e started                               # 1
bob running -p gpu -w n3 --gres=gpu:1 -c2 --mem=4G -L matlab -e err-%j --comment=hi -J Train    # 2
alice sleeper -H -N2-3 -n6 --sockets-per-node=1 --cores-per-socket=2 --threads-per-core=1 --ntasks-per-node=3 \
	--ntasks-per-core=1 --time-min=5 --nice=7 -x n1 -C intel --prefer=ib --exclusive -p batch,gpu \
	--deadline=2095-01-01 --wckey=k --contiguous                                                # 3
bob submit -H -a 1-9%2 --gpus=a100:2 --cpus-per-gpu=2 --mem-per-gpu=2G -p gpu --wrap true       # 4
alice batch -w n1 --wrap 'exit 3'                                                               # 5
alice sleeper -b 2091-02-03T04:05:06 -p long -n2 --mem=0 --oversubscribe                        # 6
bob sleeper -b 2090-01-01 -p debug -N2 -n16 --no-requeue                                        # 7
alice sleeper -H --gpus-per-task=1 -n2 -c2 --mem-per-cpu=1536 --exclusive=user                  # 8
alice sleeper -H -d afterany:1,afterok:2 --mincpus=3 -i in-%j                                   # 9
bob running -p secret -t 300 -J unseen                                                          # 10
scancel "$(alice sleeper -H -n1)"                                                               # 11
scontrol suspend "$(alice running -w n2 -J paused)"                                             # 12
await_output BeginTime squeue -h -j 6 -o %r
EOF

define <<'EOF'
# columns NAME...: one line for each field, with its value for every job.
columns() { local name; for name; do squeue -t all -j 1,2,3,4,5,6,7,8,9,10,11,12 -S i -O "$name:" | paste -sd'|'; done; }
steps() { local name; for name; do squeue -s -S i -O "$name:" | paste -sd'|'; done; }
ids() { squeue -h -o %i "$@" | paste -sd' '; }
EOF

each <<'EOF'
columns JobArrayID JobID ArrayJobID ArrayTaskID UserName UserID GroupName GroupID Cluster BatchFlag
columns Name Partition Account QOS Reservation WCKey Comment admin_comment system_comment Licenses
columns State StateCompact ReasonList Dependency Nice Requeue RestartCnt exit_code DerivedEC
columns Command WorkDir StdIn StdOut StdErr
columns TimeLimit MinTime Deadline SubmitTime
columns StartTime EndTime
columns EligibleTime AccrueTime
columns NodeList BatchHost NumNodes NumCPUs MaxCPUs NumTasks OverSubscribe
columns MinMemory MinCPUs MinTmpDisk Feature Prefer ReqNodes ExcNodes Contiguous
columns Sockets Cores Threads SCT cpus-per-task NTPerNode NTPerSocket NTPerCore
columns tres-alloc tres-per-node tres-per-job tres-per-socket tres-per-task cpus-per-tres mem-per-tres tres-bind
columns BoardsPerNode BurstBuffer BurstBufferState ClusterFeature Container ContainerID CoreSpec DelayBoot HetJobID HetJobIDSet HetJobOffset MCSLabel Network NTPerBoard
columns Origin OriginRaw PreemptTime Profile Reboot ReqSwitch ResizeTime SchedNodes SiblingsActive SiblingsActiveRaw SiblingsViable SiblingsViableRaw SPerBoard tres-freq Wait4Switch
squeue -j 1,3,7 -S i -O JobID,MaxNodes
squeue -j 3 -o %all
squeue -j 2,8 -S i --noconvert -O MinMemory,tres-alloc:50
squeue -j 2,4,9 -S i --expand-patterns -O StdIn:'|',StdOut:'|',StdErr:
steps StepID JobID ArrayJobID ArrayTaskID StepName Partition UserName UserID Cluster Nodes NumTasks NumCPUs TimeLimit
steps StepState CPUFreq Container Network ResvPorts tres-per-step tres-per-node tres-per-task cpus-per-tres tres-bind
squeue -s -j 1 -o %all | elapsed
squeue -s -p gpu,secret | elapsed

squeue -j 1 -o 'a%%b%i%'
squeue -j 1 -o ' %-5i|%.i|%05i|%.0j|%3.3j|%%i|% i|%all|'
squeue -j 1 -o ''
squeue -j 1,6 -S i -o '%.3l|%3l|%.3N|%3N|%.3R|%3R|%.3Y|%.3j'
squeue -j 1 -o 'no fields'
squeue -j 1 -o '{"id": %A, "name": "%j"}\n'
squeue -j 1 -O 'jobid:.5x,name:|,name:.|,name:0,name:3:4,,bogus:5z,jobi,NAME,'
squeue -j 1 -O $'Account:\x1f,JobID:\x1f,' | cat -v
squeue -s -j 1 -o '%i %a'
squeue -j 1 -O jobid -o %j
squeue -j 1 -l -o %j
squeue -j 3 -l -h
squeue -j 3 -l -O name
squeue -j 3 -l -M demo
squeue -j 3 -M all -h
squeue -j 3 -M demo,other -o %i
squeue -M other
squeue -i 0
timeout 1.5 stdbuf -oL squeue -i 1 -j 3 -o %i | sed -n 1,4p; true
SQUEUE_FORMAT=%i squeue -l -j3
SQUEUE_FORMAT=%i squeue -O name -j3
SQUEUE_FORMAT=%i SQUEUE_FORMAT2=name squeue -j3
SQUEUE_FORMAT2=name squeue -j3
SQUEUE_FORMAT=%j squeue -s -j2 | elapsed
SQUEUE_USERS=bob SQUEUE_STATES=PD SQUEUE_SORT=-i SQUEUE_ARRAY=1 ids
SQUEUE_PARTITION=gpu SQUEUE_NAMES=train ids
SLURM_TIME_FORMAT=relative squeue -j 6,7 -S i -o '%S|%e'
SLURM_TIME_FORMAT='%a %b %-d %T %j %s' squeue -j 6 -o %S
for n in 5 6 0; do SLURM_BITSTR_LEN=$n squeue -h -j 4 -o '%i %K'; done
squeue --helpstate

ids -S i
ids -S i -a
ids -S i -p secret
ids -j 10
ids -S i -j
ids -S i -t all
ids -S i -t S,f,CANCELLED
ids -t r -t f
ids -t r,all
ids -t ''
ids -u ''
ids -S i -u 2002
ids -S i -u 4242,bob
ids -S i --notme
ids -S i -u bob --me
ids -n TRAIN
ids -S i -q NORMAL -t R
ids -q nothing
ids -A nobody
ids -L matlab,ansys
ids -R nothing
ids -p GPU
ids -S i -w 'n[1,3]' -t all
ids -w n9
ids -w 'n[1'
ids -j 4_2
ids -j 4_2,4_5
ids -j 4_20
ids -j 99_2
ids -j 99,99
ids -j 99,
ids -j 0
ids -j 1.0
ids --job 2,2
squeue -r -j 4_2,4_5 -o '%i %A %K %F'
squeue -o %i 1,2 2>&1 >/dev/null
ids -s 1.0
ids -s 1
ids -s -j 2
ids -s -j 99
ids -s -w n2 -j 1
ids -s -u bob -p gpu
squeue -p gpu -S i -o '%i %P'
squeue -P -t PD -S P,i -o '%i %P'
squeue -P -p gpu -S i -o '%i %P'
squeue --only-job-state -j 1,4,99,5 -S i
squeue --only-job-state -j 99
squeue --only-job-state -t all -h -o '%i %t' -S i -j 5,6
squeue --start
squeue --start -o '%i %S' -S -S

for key in j l m z B C D G H I J P T U t u; do echo "$key: $(ids -t all -S $key,i)"; done
for key in j l m z B C D G H I J P T U t u; do echo "$key: $(ids -t all -S -$key,-i)"; done
ids -t R,S -a -S N
ids -t PD -S Pu-i
ids -j 3,4,8,9 -S p
ids -j 6,7,8,9 -S cluster
ids -S x
EOF

# The calls of workflow managers, portals and exporters.
each <<'EOF'
squeue --noheader -o '%i %t' -t all -p gpu -u bob
squeue --noheader -o '%i %t' -t all --only-job-state | sort -n
squeue '--format=%i|%T' --states=all --noheader --name paused
squeue --noheader --format='%i %t' --job '2,99'
SLURM_TIME_FORMAT=standard squeue --noheader -o '%i^^^%t^^^%r^^^%B^^^%u^^^%D^^^%C^^^%R^^^%P^^^%l^^^%M^^^%S^^^%j^^^%V' --jobs=7,7
for states in PD,CF,RF,RH,RQ,SE R,S,CG,RS,SI,SO,ST; do squeue --user=bob --noheader --format=%i -r --states=$states | sort | paste -sd' '; done
squeue --all --states=all --noconvert -O $'JobID:\x1f,MinMemory:\x1f,StateCompact:\x1f,tres-per-node:\x1f,' -j 2 -M demo | cat -v
squeue -a -r -h '-o %A|%a|%T|%C' -ubob | sort | uniq -c
squeue -h -j 2 -o '%T %B'
EOF

check 'a job that ignores SIGTERM shows as completing' <<'EOF'
j=$(submit -w n1 -o /dev/null --wrap 'trap "" TERM; touch stubborn; sleep 600'); await test -e stubborn; scancel $j
squeue -j $j -o '%t %T %R %D %C'; ids -t CG; ids -t CA -j $j; finished $j
EOF

check 'a job without a script' <<'EOF'
srun -w n1 -J direct squeue -n direct -O Name:'|',Command:'|',BatchFlag:'|',StdIn:'|',StdOut:'|',StdErr:'|',NumTasks:
EOF

check 'a pending job shows the nodes that its tasks need' <<'EOF'
for options in -n20 '-n3 -c6' '-n20 -N2-4' '-n8 --ntasks-per-node=2' '-n17 -O' '-G4' '-N2 --mincpus=3' '-w n2,n1 -x n4,n3'; do
	j=$(sleeper -H $options); echo "$options: $(squeue -h -j $j -o '%D %C %c %n %x')"; scancel $j
done
EOF

check 'pending tasks with records of their own share the line of their array' <<'EOF'
j=$(sleeper -H -a 1-6%3 -J fold)
scontrol update JobId=${j}_1 TimeLimit=5; scontrol update JobId=${j}_2 Partition=gpu; scontrol update JobId=${j}_5 JobName=other
for options in "-j $j" "-j $j -r" "-j ${j}_1,${j}_4" "-n fold -p batch"; do
	squeue -h $options -o '%K %P %j %l %r' | sort; echo
done
EOF
