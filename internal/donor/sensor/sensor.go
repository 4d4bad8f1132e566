// Package sensor owns reading the machine: temperature, power, energy, load,
// disk use and whether the connection is metered. On Linux it reads sysfs, and
// wherever HOST_SYS is set it reads that directory as sysfs.
package sensor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

// Reading is a measurement, or the reason why there is none.
type Reading[T any] struct {
	Value T
	Err   error
}

// Of pairs a function's results.
func Of[T any](value T, err error) Reading[T] { return Reading[T]{value, err} }

// usesSysfs reports whether sensors are read from sysfs. macOS has its own sources.
func usesSysfs() bool { return runtime.GOOS != "darwin" || os.Getenv("HOST_SYS") != "" }

// device is a directory of sysfs.
type device string

// devices lists the entries of a sysfs class whose names start with prefix.
func devices(class, prefix string) []device {
	return device(filepath.Join(cmp.Or(os.Getenv("HOST_SYS"), "/sys"), "class", class)).entries(prefix)
}

func (d device) entries(prefix string) (found []device) {
	entries, _ := os.ReadDir(string(d)) // a class that is absent has no devices
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			found = append(found, device(filepath.Join(string(d), entry.Name())))
		}
	}
	return found
}

func (d device) name() string { return filepath.Base(string(d)) }

// text returns an attribute, or nothing if the device lacks it.
func (d device) text(attribute string) string {
	data, _ := os.ReadFile(filepath.Join(string(d), attribute))
	return strings.TrimSpace(string(data))
}

func (d device) number(attribute string) (float64, error) {
	path := filepath.Join(string(d), attribute)
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	text := strings.TrimSpace(string(data))
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s reads %.20q, which is not a number", path, text)
	}
	return float64(value), nil
}

// BusyTime returns the CPU time that the whole machine has used since it started.
func BusyTime() (time.Duration, error) {
	times, err := cpu.Times(false)
	if err != nil || len(times) == 0 {
		return 0, cmp.Or(err, errors.New("the system reports no CPU times"))
	}
	t := times[0]
	return time.Duration((t.User + t.Nice + t.System + t.Irq + t.Softirq) * float64(time.Second)), nil
}

// DiskUse returns the space that the files under dir take. It counts blocks,
// because the record store's files are sparse.
func DiskUse(dir string) (bytes uint64, err error) {
	const blockSize = 512
	// With the slash, a dir that is itself a link is followed.
	err = filepath.WalkDir(dir+string(filepath.Separator), func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if errors.Is(err, fs.ErrNotExist) { // deleted meanwhile, or not yet made
			return nil
		} else if err != nil {
			return err
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			bytes += uint64(stat.Blocks) * blockSize
		}
		return nil
	})
	return bytes, err
}
