package main

import (
	"math"

	"snaprelay/frame/internal/codec"
	"snaprelay/frame/internal/entropy"
)

const (
	unknowns = codec.Features + 1
	// ridge keeps the weight of a feature that hardly varies near zero.
	ridge = 20
	// Each table also gets this many made-up observations, spread widely, and
	// this share of its own spread to nearby classes. Unseen motion then costs little extra.
	imagined = 30
	blur     = 0.03
)

type counts [entropy.Symbols]float64

func fit(observations []codec.Observation) *codec.Priors {
	priors := new(codec.Priors)
	fitWeights(priors, observations)
	seen := make([]counts, codec.Tables)
	for i := range observations {
		o := &observations[i]
		table := o.Table
		if slot, _, ok := codec.LevelOf(table); ok {
			table = priors.TableFor(slot, &o.Features)
		}
		seen[table][o.Symbol]++
	}
	for table := range seen {
		priors.Tables[table] = normalize(smooth(table, &seen[table]))
	}
	return priors
}

// fitWeights fits each slot's level to the class of its residuals, by least squares.
func fitWeights(priors *codec.Priors, observations []codec.Observation) {
	equations := make([][unknowns][unknowns + 1]float64, codec.Slots)
	for i := range observations {
		o := &observations[i]
		slot, _, ok := codec.LevelOf(o.Table)
		if !ok {
			continue
		}
		var x [unknowns + 1]float64
		for j, feature := range o.Features {
			x[j] = float64(feature)
		}
		x[unknowns-1], x[unknowns] = 1, float64(o.Symbol)
		for row := range unknowns {
			for column, value := range x {
				equations[slot][row][column] += x[row] * value
			}
		}
	}
	for slot := range equations {
		solution := solve(&equations[slot])
		scale := float64(codec.LevelsPerBit(slot) << codec.WeightBits)
		for j, weight := range solution {
			priors.Weights[slot][j] = int32(math.Round(weight * scale))
		}
		priors.Weights[slot][codec.Features] += lowLevels << codec.WeightBits
	}
}

// lowLevels is how many levels lie below an estimate of zero, where a residual is all but sure to be zero.
const lowLevels = 3

// solve eliminates without pivoting, which the ridge makes safe.
func solve(m *[unknowns][unknowns + 1]float64) (solution [unknowns]float64) {
	for i := range unknowns {
		m[i][i] += ridge
	}
	for i := range unknowns {
		for row := range unknowns {
			if factor := m[row][i] / m[i][i]; row != i {
				for column := range m[row] {
					m[row][column] -= factor * m[i][column]
				}
			}
		}
	}
	for i := range solution {
		solution[i] = m[i][unknowns] / m[i][i]
	}
	return solution
}

func smooth(table int, seen *counts) (smoothed counts) {
	slot, level, leveled := codec.LevelOf(table)
	for symbol, n := range seen {
		if !leveled {
			smoothed[symbol] += n
			spread(&smoothed, float64(symbol), 6, n*blur/2)
			continue
		}
		smoothed[symbol] += n
		spread(&smoothed, float64(symbol), 1.5, n*blur)
	}
	if leveled {
		spread(&smoothed, float64(level-lowLevels)/float64(codec.LevelsPerBit(slot)), 1.5, imagined)
	} else {
		spread(&smoothed, 0, 8, imagined)
	}
	return smoothed
}

// spread adds weight around a class, falling by a factor of e over width.
func spread(c *counts, centre, width, weight float64) {
	var shape counts
	total := 0.0
	for symbol := range shape {
		shape[symbol] = math.Exp(-math.Abs(float64(symbol)-centre) / width)
		total += shape[symbol]
	}
	for symbol := range c {
		c[symbol] += weight * shape[symbol] / total
	}
}

// normalize gives every symbol a frequency of at least one.
func normalize(c counts) (table entropy.Table) {
	total := 0.0
	for _, n := range c {
		total += n
	}
	sum := 0.0
	for symbol, n := range c {
		sum += n
		table[symbol+1] = uint16(symbol + 1 + int(math.Round(sum/total*(entropy.Total-entropy.Symbols))))
	}
	return table
}
