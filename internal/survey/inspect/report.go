package inspect

// Report is all that is known of a recording. Its names and notes may hold any text from the file.
type Report struct {
	// Game is the one that the messages were read as. Recognised is the one that they look like, if any.
	Game       string `json:"game"`
	Recognised string `json:"recognised,omitempty"`

	// Upstream and Listen are the keys that those sections of a config need beside an address, such as "checksum: true".
	Upstream []string `json:"upstream,omitempty"`
	Listen   []string `json:"listen,omitempty"`

	Players int `json:"players"`
	// PlayerSeconds sums the time that each was connected. Every rate is per player.
	PlayerSeconds float64  `json:"player_seconds"`
	Notes         []string `json:"notes,omitempty"`

	Down   Direction `json:"host_to_player"`
	Up     Direction `json:"player_to_host"`
	Trials []Trial   `json:"trials,omitempty"`
	Draft  string    `json:"draft,omitempty"`
	// PassThrough is the estimate for game: none, to compare with a config that finds state.
	PassThrough *Estimate `json:"pass_through,omitempty"`
	// Recommendation is one sentence.
	Recommendation string `json:"recommendation"`
}

// Direction splits the same bytes in several ways, largest first. Transport headers are not counted.
type Direction struct {
	Total    Row   `json:"total"`
	Channels []Row `json:"channels,omitempty"`
	Types    []Row `json:"types,omitempty"`
	Methods  []Row `json:"methods,omitempty"`
	Objects  []Row `json:"objects,omitempty"`
	// Fragmented lists the messages that were too large for a datagram, and travelled as reliable fragments.
	Fragmented []Row `json:"reliable_fragments,omitempty"`
}

// Row counts the messages, or the parts of messages, that share a name.
type Row struct {
	Name     string `json:"name,omitempty"`
	Messages int    `json:"messages"`
	Bytes    int64  `json:"bytes"`
	Largest  int    `json:"largest"`
	// Example is one call of a method, for a game that has only numbers for them.
	Example string `json:"example,omitempty"`
}

// Trial is what one config makes of the recording.
type Trial struct {
	Config      string      `json:"config"`
	Game        string      `json:"game"`
	Rate        int         `json:"rate,omitempty"`
	Fit         *Fit        `json:"fit,omitempty"`
	Estimate    Estimate    `json:"estimate,omitzero"`
	Differences Differences `json:"differences,omitzero"`
	// Remarks are sentences on what the estimate assumes.
	Remarks []string `json:"remarks,omitempty"`
	// NoEstimate says why there is none.
	NoEstimate string `json:"no_estimate,omitempty"`
}

// Differences say, for each output, how what a client got in the replay fell short of what the host sent, if it did.
type Differences struct {
	Native string `json:"native,omitempty"`
	Frames string `json:"frames,omitempty"`
}

// Fit sorts the host's messages by what the config's game makes of them.
type Fit struct {
	State      Row `json:"state"`
	Passed     Row `json:"passed"`
	Mismatched Row `json:"mismatched"`
	// First holds the first few mismatches that differ.
	First []Mismatch `json:"first_mismatches,omitempty"`
	// Warnings name the parts of the config that do nothing.
	Warnings []string `json:"warnings,omitempty"`
}

// Mismatch is a message that the game should have been able to read.
type Mismatch struct {
	Player  uint32  `json:"player"`
	Seconds float64 `json:"seconds"`
	Channel uint8   `json:"channel"`
	Bytes   int     `json:"bytes"`
	Problem string  `json:"problem"`
}

// Estimate is what one player's link would carry. Its own rates are those toward the player.
type Estimate struct {
	// Players is how many were replayed.
	Players int `json:"players"`
	Rates
	Upload Rates `json:"upload"`
}

// Rates are in wire bytes a second, with ENet, UDP and IP headers.
type Rates struct {
	Direct int `json:"direct"`
	Native int `json:"native"`
	Frames int `json:"frames"`
}
