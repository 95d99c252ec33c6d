package drafting

import (
	"math"
	"slices"
	"strings"

	"snaprelay/games/internal/godot/variant"
)

const (
	longestStride = 24
	// A list that always has up to fewValues may be one record. Keys beyond manyKeys are ids, whatever they hold.
	fewValues = 8
	manyKeys  = 24
)

// strideOf returns how many elements of some lists make a row, or 0 if they are not rows.
func (t *table) strideOf(kind variant.Type, lists [][]value) int {
	elements := slices.Concat(lists...)
	if !t.mayHoldRows() || len(elements) == 0 {
		return 0
	}
	length, common := len(lists[0]), commonKind(elements)
	fixed := kind == variant.Array && length <= maxFields && all(lists, func(l []value) bool { return len(l) == length })
	switch {
	case fixed && (t.single && !isContainer(common) || length <= fewValues && (common == variant.Real || slices.ContainsFunc(elements, looksLikeRows))):
		return 0
	case isContainer(common):
		return 1
	}
	best, least := 0, math.Inf(1)
	for stride := 1; stride <= longestStride; stride++ {
		switch {
		case !repeatsEvery(stride, lists):
		case common == variant.Nil && fixed && stride == length:
			return 0
		case common == variant.Nil || common.Numbers() == 0 || common.IsWhole() || common == variant.Real && stride > 2 && hasIDs(stride, lists):
			return stride
		case common.Numbers() > 3:
			return 1
		default:
			// A longer stride must be clearly better, since its multiples fit as well as the true one does.
			if gap := gapAt(stride, lists); gap < 0.7*least || best == 0 {
				best, least = stride, gap
			}
		}
	}
	// Among like vectors, neighbours on a grid would pass for one object's values.
	if common.Numbers() > 1 && (best > 3 || best > 1 && alikeInSize(best, lists)) {
		return 1
	}
	return best
}

// looksLikeRows reports whether a value is itself a table, and so is not a row.
func looksLikeRows(v value) bool {
	if !isContainer(v.kind()) || v.of.Len() == 0 {
		return false
	}
	items := v.items()
	if v.kind() == variant.Dictionary {
		return items[0].kind() == variant.Int && (isContainer(items[1].kind()) || len(items) > 2*fewValues)
	}
	return isContainer(commonKind(items)) || v.kind().IsPacked() || len(items) > maxFields
}

// repeatsEvery reports whether lists are made of whole rows, with the same types in each.
func repeatsEvery(stride int, lists [][]value) bool {
	var first []value
	return all(lists, func(list []value) bool {
		if len(list)%stride != 0 {
			return false
		}
		for i, v := range list {
			if len(first) == 0 {
				first = list
			}
			if v.kind() != first[i%stride].kind() {
				return false
			}
		}
		return true
	})
}

func columnOf(at, stride int, lists [][]value) (column []value) {
	for _, list := range lists {
		for i := at; i < len(list); i += stride {
			column = append(column, list[i])
		}
	}
	return column
}

func hasIDs(stride int, lists [][]value) bool {
	return namesRows(columnOf(0, stride, lists)) || namesRows(columnOf(stride-1, stride, lists))
}

// magnitude is on a scale where a position, a unit vector and a flag lie apart.
func magnitude(v value) (sum float64) {
	for i := range v.kind().Numbers() {
		sum += math.Abs(v.number(i))
	}
	return math.Log1p(sum)
}

// gapAt returns how much elements differ from those that are a stride before them.
func gapAt(stride int, lists [][]value) float64 {
	var sum, count float64
	for _, list := range lists {
		for i := stride; i < len(list); i++ {
			sum, count = sum+math.Abs(magnitude(list[i])-magnitude(list[i-stride])), count+1
		}
	}
	if count == 0 {
		return 0 // each list is one row
	}
	return sum / count
}

// alikeInSize reports whether the columns of some rows have much the same magnitudes.
func alikeInSize(stride int, lists [][]value) bool {
	means := make([]float64, stride)
	for at := range means {
		column := columnOf(at, stride, lists)
		for _, v := range column {
			means[at] += magnitude(v) / float64(len(column))
		}
	}
	return slices.Max(means)-slices.Min(means) < 0.5
}

// rowLabels returns the keys of a Dictionary that are ids.
func (t *table) rowLabels(labels []string, byLabel map[string][]value) map[string]bool {
	isRow, byLayout := map[string]bool{}, map[string][]string{}
	for _, label := range labels {
		first := byLabel[label][0]
		numbered := strings.ContainsAny(label, "0123456789") && (!t.single || isContainer(first.kind()))
		switch {
		case label == "":
		case numbered && (label[0] != '"' || first.kind().Numbers() != 1):
			isRow[label] = true
		case !slices.ContainsFunc(byLabel[label], looksLikeRows) && (!isContainer(first.kind()) || first.of.Len() > 0):
			byLayout[layoutOf(first)] = append(byLayout[layoutOf(first)], label)
		}
	}
	for _, alike := range byLayout {
		kind := byLabel[alike[0]][0].kind()
		isRecord := isContainer(kind) || kind == variant.Transform || kind == variant.Transform2D
		if len(alike) > 1 && isRecord && !t.single || len(alike) > manyKeys {
			for _, label := range alike {
				isRow[label] = true
			}
		}
	}
	return isRow
}

// layoutOf returns the types in a record, with its keys.
func layoutOf(v value) string {
	layout := []byte{byte(v.kind())}
	if isContainer(v.kind()) {
		for i, item := range v.items() {
			if layout = append(layout, byte(item.kind())); v.kind() == variant.Dictionary && i%2 == 0 {
				layout = append(layout, item.id()...)
			}
		}
	}
	return string(layout)
}

// namesRows reports whether a column tells the rows of each message apart, with values that recur.
func namesRows(column []value) bool {
	lastSeen := map[string]int{}
	for _, v := range column {
		id := v.id()
		if message, seen := lastSeen[id]; id == "" || seen && message == v.message {
			return false
		}
		lastSeen[id] = v.message
	}
	return len(column) > 0 && 2*len(lastSeen) <= len(column)
}

// turns returns how many values a column cycles through, as an id does in a call that is made for each object, or 0.
func turns(column []value) int {
	seen, changes := map[string]bool{}, 0
	for i, v := range column {
		id := v.id()
		if id == "" || v.kind() == variant.Real {
			return 0
		}
		if seen[id] = true; i > 0 && id != column[i-1].id() {
			changes++
		}
	}
	if 2*changes <= len(column) || 3*len(seen) > len(column) {
		return 0
	}
	return len(seen)
}
