package conf

import (
	"errors"
	"fmt"
	"strings"

	"snaprelay/conf/keys"
	"snaprelay/policy"
	"snaprelay/world"
)

var exact = keys.Syntax[world.Deviation]{Expected: "exact", Parse: func(text string) (world.Deviation, error) {
	if keys.Fold(text) != "exact" {
		return world.Deviation{}, errors.New("is not a tolerance; write exact, or {position: 1mm, rotation: 0.5deg}")
	}
	return world.Deviation{}, nil
}}

var pattern = keys.FreeText(`a name or a pattern such as "Crate*"`, `"*" matches every prefab`)

var rangeMarks = strings.NewReplacer("..", "-", "–", "-", " ", "")

var idRange = keys.Syntax[*policy.IDRange]{Expected: "an id or a range such as 100-199", Parse: func(text string) (*policy.IDRange, error) {
	first, last, isRange := strings.Cut(rangeMarks.Replace(text), "-")
	if !isRange {
		last = first
	}
	from, errFrom := keys.ParseUint(first)
	to, errTo := keys.ParseUint(last)
	switch {
	case errFrom != nil || errTo != nil || !isRange && strings.Contains(text, " "):
		return nil, errors.New("is not an id or a range such as 100-199")
	case from > to:
		return nil, errors.New("ends before it starts")
	}
	return &policy.IDRange{First: from, Last: to}, nil
}, Format: func(r *policy.IDRange) any { return fmt.Sprintf("%d-%d", r.First, r.Last) }}

func (s *schema) ruleSection(r *policy.Rule, framed bool) keys.Key {
	m, t, words := &r.Match, &r.Treatment, s.ruleWords()
	return keys.Section("", append([]keys.Key{
		keys.Section("match",
			keys.Value("prefab", &m.Prefab, pattern).ShownIf(m.Prefab != ""),
			keys.Value("ids", &m.IDs, idRange).ShownIf(m.IDs != nil),
			keys.Value("class", &m.Class, keys.OneOf(words.Classes...)).ShownIf(m.Class != ""),
			keys.Value("kind", &m.Kind, keys.OneOf(words.Kinds...)).ShownIf(m.Kind != ""),
		).Required("write match: {} for a rule that applies to every object"),
		keys.Value("format", &t.Format, keys.OneOf(append([]string{world.FormatAuto, world.FormatKeep}, words.Formats...)...)),
		keys.Value("priority", &t.Priority, priority),
		keys.Value("interval", &t.Interval, keys.Whole[uint32]("ticks", 0, 3600)),
		keys.Value("dormant", &t.Dormant, keys.Boolean),
		keys.Value("distance_filtered", &t.DistanceFiltered, keys.Boolean),
		keys.Value("owned", &t.Owned, keys.Boolean),
		strategyKey(t).ShownIf(framed),
		keys.Value("max_gap", &t.MaxGap, maxGap).ShownIf(framed),
	}, gateKeys(t, framed)...)...)
}
