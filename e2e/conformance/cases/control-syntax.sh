# How scontrol and scancel read their arguments, on an empty cluster.

each <<'EOF'
scancel -v 999; scancel -v 998_1
scancel -s USR1 999
scancel -Q -s USR1 999
scancel -b 999
scancel 999.0
scancel -u alice 999
scancel -M demo 999; scancel 999 --clusters=all
scancel -M nowhere 999
scancel 999.batch
scancel -s 0 999
scancel -t PD,R
scancel -v -A a -n n -p p -q q -R r -t PD -u alice --wckey w -w n1
SCANCEL_BATCH=x SCANCEL_VERBOSE=true scancel 999
SCANCEL_STATE=x scancel 999
scontrol show
scontrol show colours
scontrol show job 1 2
scontrol show job abc
scontrol -Q show job 99
scontrol show node n2,n9,n1 | grep -v '^ '
scontrol show lic; scontrol -o show licenses matlab
scontrol show res none
scontrol show step; scontrol show step 9; scontrol show step 9.1
scontrol show hostname 'a[3-1]'
scontrol show hostlist 'a[1'
printf 'a1\na2,a3\n\nb1 b2\n' >hosts; scontrol show hostlist $PWD/hosts; scontrol show hostlist - <hosts
scontrol -a show -o reservations; scontrol show part -o | cut -d' ' -f1; scontrol -M demo pin | wc -l
printf 'show hostnames a[1-2]\noneliner\nshow lic\n\nfoo\n!!\nquit\nping\n' | scontrol
scontrol reconfigure
scontrol write batch_script 99
scontrol hold 998,999 997
scontrol hold '999_[1-2]'
scontrol hold name=nothing
scontrol release 998,x
scontrol requeue jobid=998,999
scontrol update colour=blue
scontrol update jobid=1
scontrol update jobid=1 comment
scontrol update jobid=999 timelimit=+5
scontrol update timelimit=+5 jobid=1
for k in A=x Ad=x Con=x CPUsPerTask=x Dea=x MailT=x MinMemoryNode=1G Pr=x Requ=x TimeM=x comment+=x; do scontrol update jobid=999 $k; done
for k in '' colour colour=blue weight=x state=dr state=dra; do scontrol update nodename=n1 $k; done
for k in '' colour=blue maxtime=x state=x hidden=x shared=x prioritytier=x defmempercpu=1G; do scontrol update part=debug $k; done
scontrol create colour=blue; scontrol create partition=x; scontrol create partition=default
scontrol delete partition; scontrol delete partition debug; scontrol delete colour=blue
EOF
