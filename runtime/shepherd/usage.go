package shepherd

import (
	"math"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/proctree"
	"cluster/runtime/wire"
)

// meter keeps the highest readings of each task with its descendants. Samples find the peak of processes
// that run side by side, and the kernel's account at a task's end covers what they missed.
type meter struct {
	next  <-chan time.Time       // nil unless samples are taken
	peaks map[int]proctree.Usage // by rank
}

func (m *meter) note(rank int, reading proctree.Usage) {
	if m.peaks == nil {
		m.peaks = map[int]proctree.Usage{}
	}
	reading.Combine(m.peaks[rank], func(a, b int64) int64 { return max(a, b) })
	m.peaks[rank] = reading
}

// total sums the tasks up. It returns nil if none has been measured.
func (m *meter) total(node string) (total *model.TaskUsage) {
	for rank, peak := range m.peaks {
		of := func(value int64) model.Spread {
			reading := model.Reading{Value: value, Node: node, Task: rank}
			return model.Spread{Total: value, Min: reading, Max: reading}
		}
		total = total.Plus(&model.TaskUsage{
			Count: 1, CPU: of(peak.CPUMicros), RSS: of(peak.RSSBytes), VMSize: of(peak.VirtualBytes),
			Pages: of(peak.MajorFaults), Read: of(peak.ReadBytes), Written: of(peak.WrittenBytes),
		})
	}
	return total
}

func (r *run) planSample() {
	if r.meter.next = nil; r.Host.GatherInterval > 0 && len(r.running) > 0 {
		r.meter.next = time.After(r.Host.GatherInterval.Std())
	}
}

// sample measures the running tasks, and returns the step's processes. An orphan counts for the task that
// leads its group or session, or else for the lowest that runs.
func (r *run) sample() (pids []int) {
	if len(r.running) == 0 {
		return nil
	}
	ranks, lowest := map[int]int{}, math.MaxInt
	for pid, t := range r.running {
		ranks[pid], lowest = t.rank, min(lowest, t.rank)
	}
	readings := map[int]proctree.Usage{}
	for _, process := range proctree.Descendants(r.pid) {
		rank := lowest
		for _, relative := range [...]int{process.PID, process.Parent, process.Group, process.Session} {
			if found, known := ranks[relative]; known {
				rank = found
				break
			}
		}
		sum := readings[rank]
		sum.Combine(process.Usage(), func(a, b int64) int64 { return a + b })
		ranks[process.PID], readings[rank], pids = rank, sum, append(pids, process.PID)
	}
	for rank, reading := range readings {
		r.meter.note(rank, reading)
	}
	return pids
}

// answerMeasure tells the daemon the usage so far. A daemon that does not read must not hold the step up.
func (r *run) answerMeasure(conn *link.Conn) {
	measure := &wire.StepMeasure{PIDs: r.sample()}
	measure.Tasks = r.meter.total(r.Host.Node)
	go func() {
		defer conn.Close()
		_ = conn.Send(measure)
	}()
}

// collect waits for a child that has ended, and counts its usage. It returns zero if all are running.
func (r *run) collect(status *unix.WaitStatus) (pid int, err error) {
	var info unix.Siginfo
	if err := unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil); err != nil {
		return 0, err
	}
	const pidOffset = 16 // of si_pid on 64-bit Linux, which unix.Siginfo does not name
	if pid = int(*(*int32)(unsafe.Add(unsafe.Pointer(&info), pidOffset))); pid == 0 {
		return 0, nil
	}
	var final proctree.Usage
	t := r.running[pid]
	if t != nil {
		final.ReadBytes, final.WrittenBytes = proctree.Transferred(pid)
	}
	var usage unix.Rusage
	if pid, err = unix.Wait4(pid, status, unix.WNOHANG|unix.WALL, &usage); pid <= 0 {
		return 0, err
	}
	user, system := usage.Utime.Nano()/1000, usage.Stime.Nano()/1000
	r.result.Usage.Add(model.Usage{UserMicros: user, SystemMicros: system, MaxRSSBytes: usage.Maxrss << 10})
	if t != nil {
		final.CPUMicros, final.RSSBytes, final.MajorFaults = user+system, usage.Maxrss<<10, usage.Majflt
		r.meter.note(t.rank, final)
	}
	return pid, nil
}

// concludeUsage completes the usage of a step that has no process left.
func (r *run) concludeUsage() {
	usage := &r.result.Usage
	usage.MaxRSSNode, usage.Tasks, r.meter.next = r.Host.Node, r.meter.total(r.Host.Node), nil
	if usage.Tasks != nil {
		usage.MaxRSSBytes = usage.Tasks.RSS.Max.Value
	}
}
