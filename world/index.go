package world

// smallKeys bounds the index's array at 256 KiB.
const smallKeys = 1 << 15

// index finds objects by key. Most games number theirs from zero and list them
// in order, so an array for small keys spares a cache miss for each record.
type index struct {
	small []*Object
	large map[Key]*Object
}

func (x *index) find(key Key) *Object {
	if key < Key(len(x.small)) {
		return x.small[key]
	}
	return x.large[key]
}

func (x *index) add(o *Object) {
	if o.Key >= smallKeys {
		if x.large == nil {
			x.large = map[Key]*Object{}
		}
		x.large[o.Key] = o
		return
	}
	if missing := int(o.Key) + 1 - len(x.small); missing > 0 {
		x.small = append(x.small, make([]*Object, missing)...)
	}
	x.small[o.Key] = o
}

func (x *index) remove(key Key) {
	if key < Key(len(x.small)) {
		x.small[key] = nil
	}
	delete(x.large, key)
}
