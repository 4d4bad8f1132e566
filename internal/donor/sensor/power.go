package sensor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

// askTimeout bounds a question to another program.
const askTimeout = time.Second

// Power is the state of the machine's own batteries, taken together.
type Power struct {
	Unplugged bool
	Draining  bool             // also on an adapter that is too weak
	Charge    Reading[float64] // from 0 to 1
	Stored    float64          // joules; zero if the batteries do not say
	Watts     float64          // drawn from them; zero if they do not say
}

// ErrNoBattery is why a desktop or a server has no charge.
var ErrNoBattery = errors.New("this machine has no battery")

const joulesPerMicrowattHour = 3600e-6

// ReadPower reads the adapters and batteries.
func ReadPower() (Power, error) {
	if usesSysfs() {
		return sysfsPower(), nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	registry, err := exec.CommandContext(ctx, "/usr/sbin/ioreg", "-rn", "AppleSmartBattery").Output()
	if err != nil {
		return Power{}, fmt.Errorf("ask ioreg about the battery: %w", err)
	}
	return macPower(string(registry)), nil
}

// sysfsPower reads the adapters and batteries in sysfs. It goes by each supply's type and scope, never by its name.
func sysfsPower() Power {
	var power Power
	var batteries []device
	var hasAdapter, online, charging bool
	for _, supply := range devices("power_supply", "") {
		switch kind := supply.text("type"); {
		case supply.text("scope") == "Device" || supply.text("present") == "0": // a mouse's, or an empty bay
		case kind == "Battery" || kind == "UPS":
			batteries = append(batteries, supply)
			status := supply.text("status")
			power.Draining = power.Draining || status == "Discharging"
			charging = charging || status == "Charging"
		default:
			if state, err := supply.number("online"); err == nil {
				hasAdapter, online = true, online || state > 0
			}
		}
	}
	if len(batteries) == 0 {
		return Power{Charge: Reading[float64]{Err: ErrNoBattery}}
	}
	power.Unplugged = !online && (power.Draining || (hasAdapter && !charging))
	power.Charge, power.Stored = chargeOf(batteries)
	return power
}

// chargeOf returns the batteries' combined charge and stored energy. It weighs batteries by their size, if they all give it
// in one unit.
func chargeOf(batteries []device) (charge Reading[float64], joules float64) {
	var now, full, percentages float64
	var percentErr error
	units := map[string]bool{}
	for _, battery := range batteries {
		left, size, unit := contentOf(battery)
		now, full, units[unit] = now+left, full+size, true
		percentage, err := battery.number("capacity")
		if err != nil && size > 0 {
			percentage, err = 100*left/size, nil
		}
		percentages, percentErr = percentages+percentage, cmp.Or(percentErr, err)
	}
	if len(units) > 1 || units[""] {
		return Of(percentages/100/float64(len(batteries)), percentErr), 0
	}
	if units["µWh"] {
		joules = now * joulesPerMicrowattHour
	}
	return Of(min(now/full, 1), nil), joules
}

func contentOf(battery device) (left, size float64, unit string) {
	read := func(quantity string) bool {
		var leftErr, sizeErr error
		left, leftErr = battery.number(quantity + "_now")
		size, sizeErr = battery.number(quantity + "_full")
		return leftErr == nil && sizeErr == nil && left >= 0 && size > 0
	}
	if read("energy") {
		return left, size, "µWh"
	}
	if !read("charge") {
		return 0, 0, ""
	}
	if microvolts, err := battery.number("voltage_min_design"); err == nil && microvolts > 0 {
		return left * microvolts / 1e6, size * microvolts / 1e6, "µWh"
	}
	return left, size, "µAh"
}

var registryLine = regexp.MustCompile(`(?m)^[ |]*"(\w+)" = (\w+)$`)

// macPower reads the battery's entry in the I/O registry, as ioreg prints it.
func macPower(registry string) Power {
	values := map[string]string{}
	for _, match := range registryLine.FindAllStringSubmatch(registry, -1) {
		values[match[1]] = match[2]
	}
	number := func(key string) float64 {
		value, _ := strconv.ParseUint(values[key], 10, 64) // a key that is absent is zero
		return float64(int64(value))                       // negative numbers are printed unsigned
	}
	if values["BatteryInstalled"] == "No" || number("MaxCapacity") <= 0 {
		return Power{Charge: Reading[float64]{Err: ErrNoBattery}}
	}
	unplugged := values["ExternalConnected"] == "No"
	return Power{
		Unplugged: unplugged,
		Draining:  unplugged || number("Amperage") < 0,
		Charge:    Of(min(max(number("CurrentCapacity")/number("MaxCapacity"), 0), 1), nil),
		Watts:     max(-number("Amperage")*number("Voltage")/1e6, 0), // mA × mV
	}
}
