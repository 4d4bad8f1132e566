package sandbox

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// resourceUsage is struct rusage_info_v1 of <sys/resource.h>. Its times are in
// ticks of hw.tbfrequency.
type resourceUsage struct {
	_                      [16]byte
	user, system           uint64
	_                      [5]uint64
	footprint              uint64 // leaves out mapped files
	_                      [2]uint64
	childUser, childSystem uint64
	_                      [4]uint64
}

// Measure adds up a process group.
func Measure(group int) Usage {
	const callPIDUsage, flavorV1 = 9, 1 // what proc_pid_rusage passes to proc_info
	members, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", group)
	frequency, err := unix.SysctlUint64("hw.tbfrequency")
	if err != nil {
		frequency = uint64(time.Second)
	}
	var usage Usage
	for _, member := range members {
		var info resourceUsage
		_, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, callPIDUsage, uintptr(member.Proc.P_pid), flavorV1, 0, uintptr(unsafe.Pointer(&info)), 0)
		if errno == 0 {
			seconds := float64(info.user+info.system+info.childUser+info.childSystem) / float64(frequency)
			usage.add(Usage{CPU: time.Duration(seconds * float64(time.Second)), Memory: info.footprint})
		}
	}
	return usage
}

func measureCPU(group int) time.Duration { return Measure(group).CPU }

// lowerDiskPriority does nothing: macOS sets that by process, not by group.
func lowerDiskPriority(int) {}
