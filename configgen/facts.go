package configgen

import (
	"net/netip"

	"cluster/runtime/model"
)

// Facts is what the installer found out about a host. It is stored as JSON.
type Facts struct {
	// Address is where the other hosts reach it: the inventory's address, or what that or its name resolves to.
	Address netip.Addr `json:"address,omitzero"`
	// CPUs counts the hardware threads that are online. It wins where the three fields below do not multiply to it.
	CPUs           int       `json:"cpus"`
	Sockets        int       `json:"sockets"`
	CoresPerSocket int       `json:"cores_per_socket"`
	ThreadsPerCore int       `json:"threads_per_core"`
	Memory         model.MiB `json:"memory_mib"` // MemTotal of /proc/meminfo
	GPUs           []GPU     `json:"gpus,omitempty"`
	// NextJobID is where the job history that a reset has left on the host leaves off.
	NextJobID model.JobID `json:"next_job_id,omitempty"`
}

// GPU is one card. A host's cards are listed in the order in which their vendor's runtime numbers them.
type GPU struct {
	Vendor Vendor `json:"vendor"`
	Model  string `json:"model,omitempty"` // in the driver's words: "NVIDIA A100-SXM4-40GB"
	Device string `json:"device"`          // /dev/nvidia0 or /dev/dri/renderD128
}

// Vendor is a maker of GPUs.
type Vendor string

// The vendors whose cards are discovered.
const (
	NVIDIA Vendor = "nvidia"
	AMD    Vendor = "amd"
)

// Settle returns f with the memory that was found earlier, unless it has really changed. The kernel reports a
// little more or less on each boot, which must not change the configuration.
func (f Facts) Settle(earlier Facts) Facts {
	if max(f.Memory-earlier.Memory, earlier.Memory-f.Memory) <= wobble(earlier.Memory) {
		f.Memory = earlier.Memory
	}
	return f
}

// wobble bounds how far a host's memory moves between boots and kernel updates.
func wobble(memory model.MiB) model.MiB { return memory / 100 }
