package process

import (
	"fmt"
	"os"
	"strings"
)

// Identity returns text that names a running process and no other, though its id is used again
// or the machine reboots. It returns "" if the process has ended, or if there is no /proc to ask.
func Identity(pid int) string {
	const state, startTime = 0, 19 // among the fields that follow the program's name
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return ""
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startTime || fields[state] == "Z" {
		return ""
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, the start time nearly always tells
	return fmt.Sprintf("%d %s %s", pid, fields[startTime], strings.TrimSpace(string(boot)))
}
