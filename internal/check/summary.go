package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluicemq/sluice/internal/finding"
)

// A Summary says how much of an estate runs, and what stops the rest.
type Summary struct {
	Kinds     map[string]Count `json:"kinds"`
	Projects  Count            `json:"projects"` // those that have flows
	Obstacles []Obstacle       `json:"obstacles"`
}

// A Count is how many of some things there are, and how many of them run.
type Count struct {
	Total int `json:"total"`
	Run   int `json:"run"`
}

func (c *Count) add(runs bool) {
	if c.Total++; runs {
		c.Run++
	}
}

// An Obstacle is an unsupported feature, or a class of error.
type Obstacle struct {
	Name  string `json:"name"`
	Files int    `json:"files"`
	Alone int    `json:"alone"` // files that nothing else stops
}

var classNames = map[finding.Class]string{
	finding.Syntax: "syntax errors", finding.Unresolved: "names that are not there", finding.Unsupported: "other unsupported settings",
}

func (s *Summary) count(files []*File) {
	s.Kinds = map[string]Count{}
	obstacles := map[string]Obstacle{}
	for _, file := range files {
		count := s.Kinds[file.Kind]
		count.add(!slices.ContainsFunc(file.Findings, Finding.stops))
		s.Kinds[file.Kind] = count

		met := map[string]bool{}
		for _, f := range file.Findings {
			if f.stops() {
				met[cmp.Or(f.Feature, classNames[f.Class])] = true
			}
		}
		for name := range met {
			o := Obstacle{name, obstacles[name].Files + 1, obstacles[name].Alone}
			if len(met) == 1 {
				o.Alone++
			}
			obstacles[name] = o
		}
	}
	s.Obstacles = slices.AppendSeq([]Obstacle{}, maps.Values(obstacles))
	slices.SortFunc(s.Obstacles, func(a, b Obstacle) int { return cmp.Or(b.Files-a.Files, cmp.Compare(a.Name, b.Name)) })
}
