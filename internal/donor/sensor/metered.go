package sensor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/godbus/dbus/v5"
)

// Metered asks NetworkManager whether traffic is charged for, as on a phone's hotspot.
func Metered() (bool, error) {
	if runtime.GOOS != "linux" {
		return false, errors.New("only NetworkManager, on Linux, tells which connections are metered")
	}
	if os.Getenv("HOST_SYS") != "" && os.Getenv("DBUS_SYSTEM_BUS_ADDRESS") == "" {
		return false, errors.New("HOST_SYS is set, but DBUS_SYSTEM_BUS_ADDRESS does not name that host's bus")
	}
	const manager = "org.freedesktop.NetworkManager"
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	var state uint32
	bus, err := dbus.ConnectSystemBus(dbus.WithContext(ctx))
	if err == nil {
		defer bus.Close()
		err = bus.Object(manager, "/org/freedesktop/NetworkManager").
			CallWithContext(ctx, "org.freedesktop.DBus.Properties.Get", dbus.FlagNoAutoStart, manager, "Metered").Store(&state)
	}
	if err != nil {
		return false, fmt.Errorf("ask NetworkManager: %w", err)
	}
	const yes, guessYes = 1, 3 // of NMMetered
	return state == yes || state == guessYes, nil
}
