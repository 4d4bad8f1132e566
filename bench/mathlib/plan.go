package mathlib

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

const (
	baseModule      = "Mathlib.Init"
	copiesPerModule = 4 // of about 12 constants each
)

var (
	areas = []string{"Algebra.Group", "Algebra.Order.Ring", "Analysis.SpecialFunctions", "CategoryTheory.Limits", "Combinatorics",
		"Data.Finset", "LinearAlgebra.Matrix", "MeasureTheory.Measure", "NumberTheory", "Order.Filter", "RingTheory.Ideal", "Topology.Algebra"}
	namespace = regexp.MustCompile(`(?ms)^namespace (\w+)$.*?^end \w+\n`)
)

// topic is a namespace of Topics.lean.
type topic struct {
	name, text string
	parent     string // the last topic that it mentions, if any
}

// module is one file of the library. Its JSON is Planned, in Copy.lean.
type module struct {
	Name    string      `json:"name"`
	Imports []string    `json:"imports"`
	Copies  []topicCopy `json:"copies"`
}

// topicCopy is a topic under a new name.
type topicCopy struct {
	Topic string      `json:"topic"`
	Names [][2]string `json:"names"` // old and new, for it and for the topics that it mentions

	text, module string
}

func readTopics(source string) []topic {
	var topics []topic
	for _, match := range namespace.FindAllStringSubmatch(source, -1) {
		next := topic{name: match[1], text: match[0]}
		for _, earlier := range topics {
			if strings.Contains(next.text, earlier.name+".") {
				next.parent = earlier.name
			}
		}
		topics = append(topics, next)
	}
	return topics
}

// plan lays out a library of so many modules, of which the last imports all others.
// As in Mathlib, a few early definitions are mentioned very often, and most hardly ever.
func plan(topics []topic, size int) []module {
	random := rand.New(rand.NewPCG(1, 1))
	early := func(count int) int {
		return int(float64(count) * random.Float64() * random.Float64() * random.Float64())
	}
	copies, all := map[string][]topicCopy{}, module{Name: "Mathlib", Imports: []string{baseModule}, Copies: []topicCopy{}}
	var modules []module
	for number := range size - 2 {
		m := module{Name: fmt.Sprintf("Mathlib.%s.Chapter%d", areas[random.IntN(len(areas))], number)}
		imports := map[string]bool{baseModule: true}
		for range min(number, 2) {
			imports[modules[random.IntN(number)].Name] = true
		}
		for i := range copiesPerModule {
			serial := number*copiesPerModule + i
			t := topics[serial%len(topics)]
			next := topicCopy{Topic: t.name, Names: [][2]string{{t.name, fmt.Sprint(t.name, serial/len(topics))}}, text: t.text, module: m.Name}
			if choices := copies[t.parent]; t.parent != "" {
				parent := choices[early(len(choices))]
				next.Names, imports[parent.module] = append(next.Names, parent.Names...), true
			}
			copies[t.name], m.Copies = append(copies[t.name], next), append(m.Copies, next)
		}
		delete(imports, m.Name)
		m.Imports = slices.Sorted(maps.Keys(imports))
		modules, all.Imports = append(modules, m), append(all.Imports, m.Name)
	}
	return append(modules, all)
}

// source is a text from which Lean would compile the same declarations.
func (m module) source() string {
	text := "module\n\npublic import " + strings.Join(m.Imports, "\npublic import ") + "\n\n@[expose] public noncomputable section\n"
	for _, c := range m.Copies {
		var pairs []string
		for _, names := range c.Names {
			pairs = append(pairs, names[:]...)
		}
		text += "\n" + strings.NewReplacer(pairs...).Replace(c.text)
	}
	return text
}

func pathOf(module string) string { return strings.ReplaceAll(module, ".", "/") }
