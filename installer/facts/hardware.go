package facts

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"cluster/configgen"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

func readHardware(root fs.FS) (configgen.Facts, error) {
	hardware := readTopology(root)
	kib, _ := strconv.ParseInt(strings.TrimSuffix(field(readText(root, "proc/meminfo"), "MemTotal"), " kB"), 10, 64)
	hardware.Memory = model.MiB(kib >> 10)
	hardware.GPUs = append(nvidiaGPUs(root), amdGPUs(root)...)
	if hardware.CPUs == 0 || hardware.Memory == 0 {
		return hardware, errors.New("/sys and /proc tell nothing of the CPUs or the memory")
	}
	return hardware, nil
}

// readTopology counts the CPUs that are online. A core is known by its list of threads, since core_id
// repeats across the dies of a socket.
func readTopology(root fs.FS) configgen.Facts {
	const folder = "sys/devices/system/cpu/"
	cpus, _ := hostlist.Expand("cpu[" + readText(root, folder+"online") + "]")
	sockets, cores := map[string]bool{}, map[string]bool{}
	for _, cpu := range cpus {
		sockets[readText(root, folder+cpu+"/topology/physical_package_id")] = true
		cores[cmp.Or(readText(root, folder+cpu+"/topology/thread_siblings_list"), cpu)] = true
	}
	if len(cpus) == 0 {
		return configgen.Facts{}
	}
	return configgen.Facts{
		CPUs: len(cpus), Sockets: len(sockets),
		CoresPerSocket: len(cores) / len(sockets), ThreadsPerCore: len(cpus) / len(cores),
	}
}

// nvidiaGPUs lists the cards that the driver has taken, in the order of their PCI addresses.
func nvidiaGPUs(root fs.FS) []configgen.GPU {
	files, _ := fs.Glob(root, "proc/driver/nvidia/gpus/*/information")
	var gpus []configgen.GPU
	for _, file := range files {
		text := readText(root, file)
		minor, err := strconv.ParseUint(field(text, "Device Minor"), 10, 16)
		if err != nil || field(text, "GPU Excluded") == "Yes" {
			continue
		}
		gpus = append(gpus, configgen.GPU{
			Vendor: configgen.NVIDIA, Model: Printable(field(text, "Model")), Device: "/dev/nvidia" + strconv.FormatUint(minor, 10),
		})
	}
	return gpus
}

// amdGPUs lists the cards that ROCm can use, in the order of the kernel's topology, which ROCm follows.
func amdGPUs(root fs.FS) []configgen.GPU {
	nodes, _ := fs.Glob(root, "sys/class/kfd/kfd/topology/nodes/*")
	slices.SortFunc(nodes, hostlist.Compare)
	var gpus []configgen.GPU
	for _, node := range nodes {
		properties := strings.ReplaceAll(readText(root, node+"/properties"), " ", ":")
		minor, _ := strconv.Atoi(field(properties, "drm_render_minor"))
		if minor <= 0 { // a CPU
			continue
		}
		render := "renderD" + strconv.Itoa(minor)
		name := cmp.Or(readText(root, path.Join("sys/class/drm", render, "device/product_name")), readText(root, node+"/name"))
		gpus = append(gpus, configgen.GPU{Vendor: configgen.AMD, Model: Printable(name), Device: "/dev/dri/" + render})
	}
	return gpus
}
