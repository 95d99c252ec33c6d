# The ways in which scripts send state: a send_ function for each style, and the call that receives it.
# Unless --split is given, a snapshot is the whole world: the client creates what it lists and deletes what it omits.
extends Node

const FIRST_PEER := 2000 # a row with a lower id is a crate's
const ROW_BYTES := 32

var newest := -1
var stamps := {} # by id
var listed := {} # the ids of the last snapshot
var omitted := {}
var flickers := 0 # rows that came back after a snapshot had left them out


func game() -> Node:
	return get_parent()


func everything() -> Dictionary:
	return game().crates.merged(game().players)


func send_pernode() -> void:
	for node: Node in everything().values():
		node.set_state.rpc(node.position, node.turn)


func send_array() -> void:
	var rows := []
	var nodes := everything()
	for id: int in nodes:
		rows.append([id, nodes[id].position, nodes[id].turn])
	receive_array.rpc(Engine.get_process_frames(), rows)


@rpc("unreliable")
func receive_array(tick: int, rows: Array) -> void:
	var world := {}
	for row: Array in rows:
		world[row[0]] = {position = row[1], turn = row[2]}
	apply(tick, world)


func send_dict() -> void:
	var table := {}
	var nodes := everything()
	for id: int in nodes:
		table[id] = {"pos": nodes[id].position, "rot": nodes[id].rotation}
	receive_dict.rpc(table)


@rpc("unreliable_ordered")
func receive_dict(table: Dictionary) -> void:
	var world := {}
	for id: int in table:
		world[id] = {position = table[id].pos, rotation = table[id].rot}
	apply(newest + 1, world)


func send_nested() -> void:
	var state := {"T": Time.get_ticks_msec(), "Crates": {}, "Barrels": {}}
	for id: int in game().crates:
		var crate: Node = game().crates[id]
		if id % 4 == 0:
			state.Barrels[id] = crate.transform
		else:
			state.Crates[id] = {"P": crate.position, "R": crate.turn, "State": "Whole" if crate.health == 100 else "Dented"}
	for id: int in game().players:
		state[id] = {"P": game().players[id].position, "R": game().players[id].turn}
	receive_nested.rpc(state)


@rpc("unreliable")
func receive_nested(state: Dictionary) -> void:
	var world := {}
	for id: int in state.Barrels:
		world[id] = {transform = state.Barrels[id]}
	var rows: Dictionary = state.Crates.merged(state)
	for key: Variant in rows:
		if key is int:
			world[key] = {position = rows[key].P, turn = rows[key].R}
	apply(state.T, world)


func send_packed() -> void:
	var nodes := everything()
	var positions := nodes.values().map(func(node: Node) -> Variant: return node.position)
	var rotations := nodes.values().map(func(node: Node) -> Variant: return node.rotation)
	var ids := PackedInt32Array(nodes.keys())
	if game().args.flat:
		receive_packed.rpc(Engine.get_process_frames(), ids, PackedVector2Array(positions), PackedFloat32Array(rotations))
	else:
		receive_packed.rpc(Engine.get_process_frames(), ids, PackedVector3Array(positions), PackedVector3Array(rotations))


@rpc("unreliable")
func receive_packed(tick: int, ids: PackedInt32Array, positions: Variant, rotations: Variant) -> void:
	var world := {}
	for i in ids.size():
		world[ids[i]] = {position = positions[i], rotation = rotations[i]}
	apply(tick, world)


func send_bytes() -> void:
	var out := StreamPeerBuffer.new()
	var nodes := everything()
	out.put_u32(Engine.get_process_frames())
	out.put_u16(nodes.size())
	for id: int in nodes:
		var p: Vector3 = nodes[id].position
		var q: Quaternion = nodes[id].quaternion
		out.put_u32(id)
		out.put_data(PackedFloat32Array([p.x, p.y, p.z, q.x, q.y, q.z, q.w]).to_byte_array())
	receive_bytes.rpc(out.data_array)


@rpc("unreliable")
func receive_bytes(data: PackedByteArray) -> void:
	var world := {}
	for i in data.decode_u16(4):
		var at := 6 + i * ROW_BYTES
		var f := data.slice(at + 4, at + ROW_BYTES).to_float32_array()
		world[data.decode_u32(at)] = {position = Vector3(f[0], f[1], f[2]), turn = Quaternion(f[3], f[4], f[5], f[6])}
	apply(data.decode_u32(0), world)


# world has the properties of each id.
func apply(stamp: int, world: Dictionary) -> void:
	if not game().args.split:
		if stamp <= newest:
			return
		keep_only(world)
	newest = maxi(newest, stamp)
	for id: int in world:
		var node: Node = game().find(id)
		if node and stamp >= stamps.get(id, stamp):
			stamps[id] = stamp
			for property: StringName in world[id]:
				node.set(property, world[id][property])


func keep_only(world: Dictionary) -> void:
	for id: int in listed:
		if not world.has(id):
			omitted[id] = true
	listed = world
	for id: int in everything():
		if not world.has(id):
			game().remove(id)
	for id: int in world:
		flickers += int(omitted.erase(id))
		game().obtain(game().crates if id < FIRST_PEER else game().players, id)
