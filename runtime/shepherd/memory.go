package shepherd

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"cluster/runtime/model"
	"cluster/runtime/shepherd/proctree"
)

// watchInterval is how often a step's memory is measured where the kernel does not limit it.
const watchInterval = time.Second

type memoryWatch struct {
	next     <-chan time.Time // nil unless the shepherd enforces the limit
	exceeded bool
}

func (r *run) watchMemory() {
	if r.Confinement != nil && r.Confinement.WatchMemory != 0 {
		r.memory.next = time.After(watchInterval)
	}
}

// checkMemory kills a step that uses more than its limit.
func (r *run) checkMemory() {
	limit := r.Confinement.WatchMemory.Bytes()
	processes := proctree.Descendants(r.pid)
	var used int64
	for _, process := range processes {
		used += process.RSSBytes
	}
	if used > limit { // that sum is cheap, but counts a shared page for each of its users
		used = 0
		for _, process := range processes {
			used += process.ProportionalBytes()
		}
	}
	if used <= limit {
		r.watchMemory()
		return
	}
	r.memory = memoryWatch{exceeded: true}
	r.say(r.launch.tasks[0], fmt.Sprintf("StepId=%s exceeded memory limit (%d > %d), being killed", r.name(), used, limit))
	r.end(model.OutOfMemory, 0)
	r.killAll()
}

// oomKills returns how often processes of the step were killed for want of memory.
func (r *run) oomKills() int {
	if r.memory.exceeded {
		return 1
	} else if r.Confinement == nil || r.Confinement.OOMFile == "" {
		return 0
	}
	events, _ := os.ReadFile(r.Confinement.OOMFile)
	_, rest, _ := strings.Cut(string(events), "\noom_kill ")
	number, _, _ := strings.Cut(rest, "\n")
	count, _ := strconv.Atoi(number)
	return count
}

// reportOutOfMemory marks a step of which the kernel killed any process, even if its tasks went on.
func (r *run) reportOutOfMemory() {
	count := r.oomKills()
	if count == 0 {
		return
	}
	if r.ending == model.Pending || r.ending == model.OutOfMemory {
		r.result.State, r.result.Exit = model.OutOfMemory, model.ExitStatus{Signal: 125} // Slurm's mark for it
	}
	events := "events"
	if count == 1 {
		events = "event"
	}
	if !r.memory.exceeded {
		r.say(r.launch.tasks[0], fmt.Sprintf("Detected %d oom_kill %s in StepId=%s. Some of the step tasks have been OOM Killed.", count, events, r.name()))
	}
}
