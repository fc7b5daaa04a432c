# How sacct shows steps that were told to end, and why a job waited.

check 'a script that catches the signal is judged by its own exit' <<'EOF'
for code in 0 7; do
	j=$(submit --wrap "trap 'exit $code' TERM; touch up$code; sleep 100 & wait")
	await test -e up$code; scancel $j; recorded $j
	await eval '! sacct -nP -j $j -o State | grep RUNNING'
	sacct -nP -j $j -o State,ExitCode
done
EOF

check 'a step that is cancelled alone says by whom' <<'EOF'
j=$(submit --wrap "srun sh -c 'touch step; exec sleep 100'; true")
await test -e step; scancel $j.0; recorded $j
sacct -nP -j $j -o State,ExitCode
EOF

check 'the reason outlasts the wait' <<'EOF'
j=$(submit -b now+4 --wrap true); recorded $j
sacct -nPX -j $j -o State,Reason
sacct -nPX -j $j --reason=BeginTime -o State; sacct -nPX -j $j --reason=Dependency -o State
EOF
