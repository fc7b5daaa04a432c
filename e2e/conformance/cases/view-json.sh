# The members of the --json documents, and the values of those that do not depend on the machine or the time.
# conf: PartitionName=small Nodes=n1 DefMemPerCPU=500 MaxMemPerNode=8000 DefCpuPerGPU=2 OverTimeLimit=0 GraceTime=30 OverSubscribe=EXCLUSIVE

setup --as root <<'EOF'
script steps.sh 'srun -n2 -J inner sh -c "touch started; exec sleep 600" &' 'exec sleep 600'
alice submit -N2 -n4 -t 600 --mail-type=ALL,TIME_LIMIT_50 steps.sh && await test -e started    # 1
bob running -p gpu -w n3 --gres=gpu:1 -c2 --mem=4G -L matlab --comment='a "b" <c/d> é'          # 2
bob submit -H -a 1-3%2 -N2-3 -n2 --exclusive -d afterok:1 -t 5 --wrap true                          # 3
alice batch -w n4 --wrap 'kill -9 $$'                                                           # 4
scontrol update NodeName=n4 State=DRAIN Reason=fan Comment=spare
EOF

define <<'EOF'
# members: the path and type of every value in the JSON on stdin.
members() {
	python3 -c '
import json, sys
def walk(value, path):
    if isinstance(value, dict) and list(value) == ["set", "infinite", "number"]:
        yield path + ":number"
    elif isinstance(value, dict) and value:
        for key, item in value.items():
            yield from walk(item, path + "." + key)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield from walk(value[0], path + ".0")
    else:
        yield path + ":" + type(value).__name__
print(*walk(json.load(sys.stdin), ""), sep="\n")
'
}
EOF

each <<'EOF'
squeue -j 2 --json | members
squeue -s --json | members | grep steps
sinfo --json | members | grep sinfo
scontrol show node n1 --json | members | grep nodes
scontrol show licenses --json | json licenses
squeue -u root --json | json jobs errors warnings meta.{plugin.data_parser,client.user,slurm}
squeue -j 99 --json
squeue --only-job-state --json -j 1,3 | json jobs
squeue -t all --json | json jobs.*.{job_id,array_job_id.number,array_task_id.set,array_task_string,array_max_tasks.number,user_name,group_id,name,partition,comment,licenses,mail_type,mail_user,standard_output,standard_error,command}
squeue -t all --json | json jobs.*.{job_state,state_reason,hold,dependency,exit_code,nodes,batch_host,node_count.number,max_nodes.number,cpus.number,tasks.number,shared,time_limit.number}
squeue -t all --json | json jobs.*.{memory_per_cpu,memory_per_node,tres_req_str,tres_alloc_str,tres_per_node,tres_per_task,gres_detail,billable_tres,tasks_per_core}
squeue -j 2 --json | json jobs.0.job_resources
squeue -j 2 --json | grep -A1 '"comment"'
squeue -s --json | json steps.*.id | grep -oE '[0-9]+\.\w+' | sort
sinfo -p gpu,small --json | json sinfo.*.{node.state,nodes,cpus.allocated,cpus.idle,cpus.other,memory.allocated,gres,features,comment,reason.description,partition.name}
scontrol show node --json | json nodes.*.{name,state,alloc_cpus,alloc_memory,gres_used,tres,tres_used,tres_weighted,reason,reason_set_by_user,version}
scontrol show partition small --json | json partitions.0
EOF
