package policy

import (
	"regexp"
	"strings"

	"snaprelay/world"
)

// Treat returns a function that gives each object the treatment of the first rule it matches.
func (s Settings) Treat() func(world.Traits) world.Treatment {
	prefabs := make([]*regexp.Regexp, len(s.Rules))
	for i, rule := range s.Rules {
		if rule.Match.Prefab != "" {
			prefabs[i] = compilePattern(rule.Match.Prefab)
		}
	}
	return func(traits world.Traits) world.Treatment {
		for i, rule := range s.Rules {
			m := rule.Match
			switch {
			case m.Class != "" && m.Class != traits.Class:
			case m.Kind != "" && m.Kind != traits.Kind:
			case m.IDs != nil && (traits.ID < m.IDs.First || traits.ID > m.IDs.Last):
			case prefabs[i] != nil && (traits.Prefab == "" || !prefabs[i].MatchString(traits.Prefab)):
			default:
				return rule.Treatment
			}
		}
		return world.DefaultTreatment()
	}
}

var wildcards = strings.NewReplacer(`\*`, `.*`, `\?`, `.`)

// compilePattern does not use path.Match, whose * would stop at the slashes of a prefab's path.
func compilePattern(pattern string) *regexp.Regexp {
	literal := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))
	return regexp.MustCompile(`(?s)^` + wildcards.Replace(literal) + `$`)
}
