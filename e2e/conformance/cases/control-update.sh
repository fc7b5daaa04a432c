# What scontrol may change in a job, by whom and in which state.
# mode: isolated

define <<'EOF'
state() { squeue -h -t all -S i -j ${1:?} -o '%i %T %r'; }
# change KEY=VALUE...: tries each by itself on job $j.
change() { local k; for k; do echo "$k: $(scontrol update jobid=$j $k 2>&1)"; done; }
EOF

each <<'EOF'
j=$(sleeper -H); change admincomment=x contiguous=yes deadline=2095-01-01 shared=no taskspernode=2 nice=-5 priority=5
j=$(sleeper -H); change arraytaskthrottle=2 cpuspertask=0 deadline=2001-01-01 endtime=2095-01-01 excnodelist=n9 features=x prefer=x
j=$(sleeper -H); change licenses=x numnodes=0 partition= reservationname=x timemin=100 timelimit=-100 dependency=afterok:$j
j=$(sleeper -H -t 5); change timelimit=2-0 timelimit-=30 timelimit=6-0; fields $j TimeLimit
j=$(sleeper -H); change nice reqcores=2 reqsockets=1 mailtype=end prefer=ib stdout=o; fields $j Nice ReqB:S:C:T Socks/Node MailType Prefer StdErr
j=$(sleeper -H); try scontrol update jobid=$j comment=lost partition=nowhere; fields $j Comment
j=$(sleeper -H); scontrol update jobid=$j gres=gpu:2 reqnodelist=n4; scontrol release $j; await_state $j RUNNING; fields $j AllocTRES
j=$(submit -H --wrap 'pwd; echo $SLURM_JOB_NAME'); mkdir d; scontrol update jobid=$j workdir=$PWD/d stdout=o name=z; scontrol release $j; finished $j; cat d/o
j=$(sleeper -p debug -t 60); reason $j; scontrol update jobid=$j timelimit=10; await_state $j RUNNING
j=$(sleeper -H -J unique -b 2095-01-01); scontrol release name=unique; reason $j; scontrol update jobname=unique comment=z; fields $j Comment JobName
j=$(sleeper -H); scancel -b $j; fields $j JobState Reason NumTasks; scontrol requeue $j; fields $j JobState Reason Restarts
j=$(running); scontrol hold $j; state $j; scontrol release $j; state $j
j=$(running); scontrol hold $j; scontrol requeue $j; await_state $j PENDING; state $j
j=$(submit --wrap 'scontrol requeue $SLURM_JOB_ID; exit 1'); await_output Restarts=1 fields $j Restarts; await_state $j PENDING; reason $j
j=$(running); scancel -s STOP $j; squeue -h -o '%t %T'; squeue -h -t R; scancel -s CONT $j; squeue -h -o %t
j=$(running); try scancel $j.5; try scancel -s USR1 $j.5; scancel -v -f -s TERM $j; finished $j; fields $j JobState ExitCode
j=$(submit --wrap 'kill -USR2 $$'); finished $j; fields $j JobState Reason ExitCode
j=$(sleeper -H -p debug,long -t 5); scancel -p long; squeue -h -o %P; scancel -p debug,long; squeue -h
a=$(sleeper -H -a 1-5); b=$(sleeper -H); printf 'x\nn\nyes\n' | scancel -i -u alice; squeue -h -o %i
j=$(sleeper -H -a 1-5); scancel ${j}_2 "${j}_[4-5]"; state $j; fields $j ArrayTaskId
j=$(sleeper -H -a 1-5); try scontrol hold "${j}_[4-7]"; try scontrol update jobid=$j partition=nowhere; try scontrol requeue $j
j=$(sleeper -a 1-2); await_state $j RUNNING; scancel ${j}_1; finished ${j}_1; try scontrol hold $((j + 1)); try scontrol hold $j; try scancel -s CONT $j
a=$(sleeper -H -J s); b=$(sleeper -J s -d singleton); reason $b; scontrol update jobid=$a name=t; await_state $b RUNNING
asks Dependency -J alone -d singleton; scontrol release $job; finished $job; fields $job JobState
asks 'QOS NumNodes' --qos=unknown -N 1,3; scontrol update jobid=$job numnodes=2; fields $job NumNodes
for o in -n20 '-n3 -c5' '-N1-4 -n20' --mincpus=2; do asks 'NumNodes NumCPUs ReqTRES' $o | paste -sd' '; done
j=$(sleeper -H --prefer=ib --extra=e --comment=c -L matlab --spread-job --kill-on-invalid-dep=yes -G1 --mem-per-gpu=1G --mail-type=END -i in); scontrol -d show job $j
j=$(running -N3 -n5); scontrol -d show job $j | grep -E 'GRES|Derived'; scontrol show step $j; scontrol wait_job $j
j=$(sleeper -H); scontrol write batch_script $j; cat slurm-$j.sh; scontrol write batch_script $j - | wc -l
EOF

each --as root <<'EOF'
j=$(alice running); change account=a numtasks=3 features=ib starttime=2095-01-01 stdout=x wckey=x numnodes=3 numnodes=1 partition=batch
j=$(alice running); change nice=5 priority=7 requeue=0 admincomment=a timelimit=unlimited; fields $j Priority Nice Requeue AdminComment TimeLimit EndTime
j=$(alice sleeper -H -p debug); scontrol update jobid=$j timelimit=100; scontrol release $j; await_state $j RUNNING; fields $j TimeLimit
j=$(alice sleeper -b 2095-01-01); change priority=50 priority=0 priority=5; state $j; scontrol release $j; fields $j Priority
j=$(sleeper -b 2095-01-01); scontrol hold $j; state $j
j=$(alice running); scontrol suspend $j; try scontrol suspend $j; fields $j Priority; scontrol requeue $j; await_state $j PENDING; state $j
j=$(alice sleeper -H -a 1-3); try bob scontrol hold $j; try bob scontrol requeue $j; try bob scontrol suspend $j; try bob scancel $j
j=$(alice running); try bob scancel $j.0; try bob scancel --ctld $j; bob scontrol write batch_script $j -
EOF

check 'a held job may ask for what no node has, and be mended' <<'EOF'
j=$(sleeper -H -N5); scontrol release $j; reason $j
j=$(sleeper -H --mem=99999); scontrol release $j; reason $j
scontrol update jobid=$j minmemorynode=5; await_state $j RUNNING
EOF
