package sandbox

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/qedmesh/qedmesh/internal/testkit/need"
)

func init() {
	systemRoles["change"] = func(args []string) error { return reportEach(fileChanges, args[0]) }
	systemRoles["disturb"] = func(args []string) error { return reportEach(processChanges, args[0]) }
	systemRoles["listen"] = func(args []string) error {
		runtime.LockOSThread()
		if _, err := newFilter().install(allow, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER); err != nil {
			return err
		}
		cmd, err := confine(Permissions{Write: args[:1]}, args[1:])
		if err != nil {
			return err
		}
		cmd.Stdout = os.Stdout
		return cmd.Run()
	}
}

// reportEach prints which of the attempts succeed.
func reportEach(attempts map[string]func(string) error, target string) error {
	succeeded := map[string]bool{}
	for name, attempt := range attempts {
		succeeded[name] = attempt(target) == nil
	}
	return json.NewEncoder(os.Stdout).Encode(succeeded)
}

// attempt runs the helper in a role, confined unless policy is nil.
func attempt(t *testing.T, role, target string, permissions *Permissions) (succeeded map[string]bool) {
	t.Helper()
	c := helper(t, role, target)
	if c.Permissions = permissions; permissions != nil {
		require.NoError(t, Available())
		permissions.Read = append(permissions.Read, c.Path)
	}
	said, err := new(Supervisor).Run(t.Context(), c, Limits{})
	require.NoError(t, err, string(said.Stderr))
	require.NoError(t, json.Unmarshal(said.Stdout, &succeeded))
	return succeeded
}

// opened makes a change through a descriptor.
func opened(flags int, change func(descriptor int) error) func(string) error {
	return func(path string) error {
		descriptor, err := unix.Open(path, flags, 0)
		if err != nil {
			return err
		}
		return change(descriptor)
	}
}

var longAgo = []unix.Timespec{{Sec: 1e9}, {Sec: 1e9}}

// fileChanges are ways to change the file at a path.
var fileChanges = map[string]func(string) error{
	"mode":               func(path string) error { return unix.Chmod(path, 0o666) },
	"mode by descriptor": opened(unix.O_RDONLY, func(fd int) error { return unix.Fchmod(fd, 0o666) }),
	"mode by /proc":      opened(unix.O_PATH, func(fd int) error { return unix.Chmod(fmt.Sprint("/proc/self/fd/", fd), 0o666) }),
	"mode by folder": func(path string) error {
		return opened(unix.O_PATH, func(fd int) error { return unix.Fchmodat(fd, filepath.Base(path), 0o666, 0) })(filepath.Dir(path))
	},
	"mode by the chmod program": func(path string) error {
		return (&exec.Cmd{Path: "/bin/chmod", Args: []string{"chmod", "666", path}}).Run()
	},
	"owner":               func(path string) error { return unix.Chown(path, os.Getuid(), os.Getgid()) },
	"owner by descriptor": opened(unix.O_RDONLY, func(fd int) error { return unix.Fchown(fd, os.Getuid(), os.Getgid()) }),
	"owner by empty path": opened(unix.O_PATH, func(fd int) error { return unix.Fchownat(fd, "", os.Getuid(), -1, unix.AT_EMPTY_PATH) }),
	"times":               func(path string) error { return unix.UtimesNano(path, longAgo) },
	"times to now":        func(path string) error { return unix.UtimesNanoAt(unix.AT_FDCWD, path, nil, 0) },
	"content":             opened(unix.O_WRONLY, func(fd int) error { return unix.Ftruncate(fd, 1) }),

	"length by name":     func(path string) error { return unix.Truncate(path, 1) },
	"length by reading":  opened(unix.O_RDONLY|unix.O_TRUNC, unix.Close),
	"extended attribute": func(path string) error { return unix.Setxattr(path, "user.test", []byte("x"), 0) },
	"flags": opened(unix.O_RDONLY, func(fd int) error {
		const noDump = 0x40
		flags, _ := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
		return unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, int(flags|noDump))
	}),
	"lease": opened(unix.O_RDONLY, func(fd int) error {
		_, err := unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
		_ = unix.Close(fd)
		return err
	}),
}

// refusedEverywhere are the fileChanges that no build needs.
var refusedEverywhere = map[string]bool{"length by name": true, "length by reading": true, "extended attribute": true, "flags": true, "lease": true}

// processChanges are ways to affect the process with a given id.
var processChanges = map[string]func(string) error{
	"signal":        onProcess(func(pid int) error { return unix.Kill(pid, unix.SIGCONT) }),
	"group signal":  onProcess(func(pid int) error { return unix.Kill(-pid, unix.SIGCONT) }),
	"thread signal": onProcess(func(pid int) error { return unix.Tgkill(pid, pid, unix.SIGCONT) }),
	"signal by descriptor": onProcess(func(pid int) error {
		descriptor, err := unix.PidfdOpen(pid, 0)
		if err != nil {
			return err
		}
		return unix.PidfdSendSignal(descriptor, unix.SIGCONT, nil, 0)
	}),
	"signal on input": onProcess(func(pid int) error {
		_, err := unix.FcntlInt(0, unix.F_SETOWN, pid)
		return err
	}),
	"priority": onProcess(func(pid int) error { return unix.Setpriority(unix.PRIO_PROCESS, pid, lowestPriority) }),
	"limits":   onProcess(func(pid int) error { return unix.Prlimit(pid, unix.RLIMIT_CORE, &unix.Rlimit{}, nil) }),
	"processors": onProcess(func(pid int) error {
		var set unix.CPUSet
		_ = unix.SchedGetaffinity(0, &set)
		return unix.SchedSetaffinity(pid, &set)
	}),
}

func onProcess(change func(pid int) error) func(string) error {
	return func(text string) error {
		pid, _ := strconv.Atoi(text)
		return change(pid)
	}
}

// onEachKernel runs a test with this kernel's Landlock, and with that of Linux 5.19.
func onEachKernel(t *testing.T, test func(*testing.T)) {
	require.NoError(t, Available())
	own := landlockVersion
	defer func() { landlockVersion = own }()
	for _, landlockVersion = range []int{own, 2} {
		t.Run(fmt.Sprint("Landlock", landlockVersion), test)
	}
}

// statusOf includes the time of a file's last change of any kind.
func statusOf(t *testing.T, path string) (status unix.Stat_t) {
	t.Helper()
	require.NoError(t, unix.Lstat(path, &status))
	status.Atim = unix.Timespec{}
	return status
}

func TestABuildChangesNoFileOutsideItsFolder(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		root := t.TempDir()
		build, outside := root+"/.lake", root+"/.lake-notes/file" // one path starts with the other
		for _, path := range []string{build + "/file", outside, root + "/control/file"} {
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(t, os.WriteFile(path, []byte("kept"), 0o600))
		}
		require.NoError(t, os.Symlink(outside, build+"/link"))
		require.NoError(t, os.Symlink(filepath.Dir(outside), build+"/folder"))
		file, folder := statusOf(t, outside), statusOf(t, filepath.Dir(outside))

		for _, target := range []string{outside, filepath.Dir(outside), build + "/link", build + "/folder/file", build + "/../.lake-notes/file"} {
			for _, write := range [][]string{{build}, nil} {
				for name, succeeded := range attempt(t, "change", target, &Permissions{Read: []string{root}, Write: write}) {
					require.False(t, succeeded, "%s of %s", name, target)
				}
			}
		}
		said, err := runConfined(t, shell(`cd "$0"; touch -h link && ! ln -L link hard && ! mv "$1" moved && chmod 600 link`, build, outside), Permissions{Read: []string{root}, Write: []string{build}})
		require.NoError(t, err, said)
		require.Equal(t, file, statusOf(t, outside))
		require.Equal(t, folder, statusOf(t, filepath.Dir(outside)))

		unconfined := attempt(t, "change", root+"/control/file", nil)
		for name, succeeded := range attempt(t, "change", build+"/file", &Permissions{Write: []string{build}}) {
			require.Equal(t, !refusedEverywhere[name], succeeded, name)
			require.True(t, unconfined[name] || refusedEverywhere[name], name) // some file systems lack those
		}
	})
}

func TestABuildKeepsModesAndTimesInItsFolder(t *testing.T) {
	build := t.TempDir()
	c := shell(`mkdir a b && echo > a/tool && chmod 4751 a/tool && touch -d @1000000000 a/tool && ln -s tool a/link &&
		tar -c --owner=12345 -f a.tar -C a . && tar -xpf a.tar -C b && cp -p b/tool b/copy && exit 7`)
	c.Dir = build
	said, err := runConfined(t, c, Permissions{Write: []string{build}})
	require.EqualError(t, err, "exit status 7", said)
	for _, name := range []string{"a/tool", "b/tool", "b/copy"} {
		info, err := os.Stat(filepath.Join(build, name))
		require.NoError(t, err)
		require.Equal(t, fs.FileMode(0o751), info.Mode(), "without the set-id bit")
		require.Equal(t, time.Unix(1e9, 0), info.ModTime())
		require.EqualValues(t, os.Getuid(), statusOf(t, filepath.Join(build, name)).Uid)
	}
}

func TestABuildDisturbsOnlyItsOwnProcesses(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		bystander := strconv.Itoa(startAndAwaitLine(t, new(Supervisor), shell("echo; exec sleep 600")).group)
		unconfined := attempt(t, "disturb", bystander, nil)
		for _, write := range [][]string{{t.TempDir()}, nil} {
			for name, succeeded := range attempt(t, "disturb", bystander, &Permissions{Write: write}) {
				require.False(t, succeeded, name)
				require.True(t, unconfined[name], name)
			}
		}
		said, err := runConfined(t, shell(`sleep 600 & kill $! && wait $!; [ $? = 143 ]`), Permissions{Write: []string{t.TempDir()}})
		require.NoError(t, err, said)
	})
}

func TestABuildHasNoPrivilege(t *testing.T) {
	build := t.TempDir()
	said, err := runConfined(t, shell(`mknod "$0/device" c 1 3`, build), Permissions{Write: []string{build}})
	require.Error(t, err)
	require.Contains(t, said, "not permitted")
}

func TestWithoutABrokerABuildRunsButChangesNoAttribute(t *testing.T) {
	build := t.TempDir()
	c := helper(t, "listen", build, "/bin/sh", "-c", `echo > "$0" && ! chmod 700 "$0"`, build+"/file")
	said, err := new(Supervisor).Run(t.Context(), c, Limits{})
	require.NoError(t, err, string(said.Stderr))
	require.FileExists(t, build+"/file")
}

// The tests above run as whoever runs this one.
func TestBuildsAreConfinedForOtherUsersToo(t *testing.T) {
	const nobody = 65534
	if os.Getuid() != 0 {
		need.That(t, "root", os.ErrPermission)
	}
	dir, err := os.MkdirTemp("", "sandbox-users-") // t.TempDir is closed to others
	require.NoError(t, err)
	defer func() { _ = os.RemoveAll(dir) }()
	self, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(dir+"/test", self, 0o755))
	require.NoError(t, os.Chown(dir, nobody, nobody))
	asRoot := []syscall.SysProcIDMap{{ContainerID: 0, HostID: nobody, Size: 1}}
	for name, user := range map[string]*syscall.SysProcAttr{
		"an ordinary user": {Credential: &syscall.Credential{Uid: nobody, Gid: nobody}},
		"root of a user namespace": {
			Cloneflags: unix.CLONE_NEWUSER, UidMappings: asRoot, GidMappings: asRoot, Credential: &syscall.Credential{NoSetGroups: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), dir+"/test", "-test.run=^TestABuild")
			cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"TMPDIR=" + dir, "PATH=/usr/bin:/bin"}, user
			said, err := cmd.CombinedOutput()
			if cmd.ProcessState == nil {
				need.That(t, "a program run as "+name, err)
			}
			require.NoError(t, err, string(said))
		})
	}
}
