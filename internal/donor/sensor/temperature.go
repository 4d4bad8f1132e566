package sensor

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/sensors"
)

// Heat is what the thermometers say.
type Heat struct {
	Reading[float64]          // the CPU's hottest, in °C
	Faults           []string // readings that were ignored
}

// hottestCredible is in °C. Broken sensors also read zero, or less.
const hottestCredible = 150

var (
	onCPU     = regexp.MustCompile(`(?i)cpu|core|k\d+temp|zenpower|pkg|soc|tdie|[pe]ACC|^TC`)
	elsewhere = regexp.MustCompile(`(?i)nvme|nand|drivetemp|wifi|phy|gpu|radeon|nouveau|bat|spd|jc42|tcal|^T[ABGHI]\d`)
)

type thermometer struct {
	name string
	read func() (float64, error)
}

// Temperature reads the CPU's sensors. Where none is named as the CPU's, it
// reads all that are not known to be another part's.
func Temperature() Heat {
	all := thermometers()
	chosen := slices.DeleteFunc(slices.Clone(all), func(t thermometer) bool { return !onCPU.MatchString(t.name) })
	if len(chosen) == 0 {
		chosen = slices.DeleteFunc(all, func(t thermometer) bool { return elsewhere.MatchString(t.name) })
	}
	var heat Heat
	for _, t := range chosen {
		switch celsius, err := t.read(); {
		case err != nil:
			heat.Faults = append(heat.Faults, err.Error())
		case celsius > 0 && celsius <= hottestCredible:
			heat.Value = max(heat.Value, celsius)
		default:
			heat.Faults = append(heat.Faults, fmt.Sprintf("sensor %s reads %g °C, which cannot be right", t.name, celsius))
		}
	}
	if len(chosen) == 0 {
		heat.Err = errors.New("this machine has no CPU temperature sensor")
	} else if heat.Value == 0 {
		heat.Err = errors.New(heat.Faults[0])
	}
	return heat
}

// thermometers lists the machine's temperature sensors. It does not use gopsutil for sysfs, because it passes over the
// thermal zones once any hwmon device exists, and wakes every disk to read it.
func thermometers() (all []thermometer) {
	if !usesSysfs() {
		stats, _ := sensors.SensorsTemperatures() // what it could read is good even with an error
		for _, stat := range stats {
			if stat.Temperature != 0 { // it lists keys that this Mac lacks as zero
				all = append(all, thermometer{stat.SensorKey, func() (float64, error) { return stat.Temperature, nil }})
			}
		}
		return all
	}
	add := func(name string, d device, attribute string) {
		all = append(all, thermometer{name, func() (float64, error) {
			millidegrees, err := d.number(attribute)
			return millidegrees / 1000, err
		}})
	}
	for _, chip := range devices("hwmon", "hwmon") {
		for _, file := range chip.entries("temp") {
			if channel, ok := strings.CutSuffix(filepath.Base(string(file)), "_input"); ok {
				add(strings.TrimSpace(chip.text("name")+" "+chip.text(channel+"_label")), chip, file.name())
			}
		}
	}
	for _, zone := range devices("thermal", "thermal_zone") {
		add(zone.text("type"), zone, "temp")
	}
	return all
}
