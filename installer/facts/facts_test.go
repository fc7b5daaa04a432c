package facts

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/moby/sys/mountinfo"

	"cluster/configgen"
)

func filesOf(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return files
}

func TestHardware(t *testing.T) {
	const kfd = "sys/class/kfd/kfd/topology/nodes/"
	texts := map[string]string{
		"proc/meminfo":                  "MemTotal:       65842180 kB\nMemFree:         1024 kB",
		"sys/devices/system/cpu/online": "0-7,8-15",
		// The minor numbers need not follow the PCI addresses.
		"proc/driver/nvidia/gpus/0000:07:00.0/information": "Model: \t\t NVIDIA A100-SXM4-40GB\nDevice Minor: \t 2\nGPU Excluded:\t No",
		"proc/driver/nvidia/gpus/0000:0f:00.0/information": "Model: \t\t Tesla\x1b T4\nDevice Minor: \t 0",
		"proc/driver/nvidia/gpus/0000:47:00.0/information": "Model: \t\t Unknown\nDevice Minor: \t 1\nGPU Excluded:\t Yes",
		kfd + "0/properties":                           "cpu_cores_count 16\ndrm_render_minor 0",
		kfd + "2/properties":                           "simd_count 416\ndrm_render_minor 129",
		kfd + "10/properties":                          "simd_count 416\ndrm_render_minor 128",
		kfd + "10/name":                                "aldebaran",
		"sys/class/drm/renderD129/device/product_name": "Instinct MI210",
	}
	for cpu := range 18 { // the last two are offline
		folder := fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/", cpu)
		texts[folder+"physical_package_id"] = fmt.Sprint(cpu%8/4 + cpu/16*2)
		texts[folder+"thread_siblings_list"] = fmt.Sprintf("%d,%d", cpu%8, cpu%8+8)
	}
	got, err := readHardware(filesOf(texts))
	want := configgen.Facts{CPUs: 16, Sockets: 2, CoresPerSocket: 4, ThreadsPerCore: 2, Memory: 64299, GPUs: []configgen.GPU{
		{Vendor: configgen.NVIDIA, Model: "NVIDIA A100-SXM4-40GB", Device: "/dev/nvidia2"},
		{Vendor: configgen.NVIDIA, Model: "Tesla T4", Device: "/dev/nvidia0"},
		{Vendor: configgen.AMD, Model: "Instinct MI210", Device: "/dev/dri/renderD129"},
		{Vendor: configgen.AMD, Model: "aldebaran", Device: "/dev/dri/renderD128"},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	if _, err := readHardware(filesOf(nil)); err == nil {
		t.Error("a host without /sys has hardware")
	}
}

func TestFamily(t *testing.T) {
	for text, want := range map[string]Family{
		"ID=debian\nVERSION_ID=\"12\"":                     Debian,
		"ID=pop\nID_LIKE='ubuntu debian'":                  Debian,
		"ID=\"almalinux\"\nID_LIKE=\"rhel centos fedora\"": RedHat,
		"ID=arch": "",
	} {
		if got := parseOSRelease(text).Family(); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

const udpTable = `  sl  local_address rem_address   st tx_queue rx_queue
 101: 00000000:1AA2 00000000:0000 07 00000000:00000000
 102: 00000000000000000000000000000000:0035 00000000000000000000000000000000:0000 07 00000000:00000000
`

func TestBoundPorts(t *testing.T) {
	if got := boundPorts(udpTable); !slices.Equal(got, []uint16{53, 6818}) {
		t.Errorf("got %v", got)
	}
}

func TestLookupFindsByNameAndNumber(t *testing.T) {
	if !exists("/usr/bin/getent") {
		t.Skip("there is no getent")
	}
	found, err := Lookup([]string{"0", "--no-such-user"})
	if _, hasRoot := found.User("root"); err != nil || !hasRoot || len(found.Users) != 1 || len(found.Groups) != 1 {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestFolderSource(t *testing.T) {
	mounts := []*mountinfo.Info{
		{Mountpoint: "/", Root: "/", FSType: "ext4"},
		{Mountpoint: "/site", Root: "/", FSType: "nfs4", Source: "server:/site"},
		{Mountpoint: "/site/scratch", Root: "/data", FSType: "xfs", Major: 8, Minor: 1},
	}
	for path, want := range map[string]Folder{
		"/site":         {Source: "server:/site", Mounted: true},
		"/site/home":    {Source: "server:/site"},
		"/site/scratch": {Mounted: true, Bound: "8:1 /data"},
		"/sitelocal":    {},
	} {
		if got := describeFolder(path, mounts); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", path, got, want)
		}
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("root:x:0:0:root:/root:/bin/bash\n+::::::\n# comment\n")
	f.Add(udpTable)
	f.Add("PRETTY_NAME=\"Rocky \x1b[2J\"")
	f.Fuzz(func(t *testing.T, text string) {
		accounts := parseAccounts(text, text)
		for _, user := range accounts.Users {
			if _, found := accounts.UserWith(user.UID); !found {
				t.Errorf("%+v cannot be found", user)
			}
		}
		if pretty := parseOSRelease(text).Pretty; slices.Contains([]byte(pretty), 0x1b) {
			t.Errorf("%q has an escape", pretty)
		}
		if !slices.IsSorted(boundPorts(text)) {
			t.Error("the ports are out of order")
		}
	})
}
