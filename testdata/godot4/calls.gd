# Crates and players, replicated by the script's own calls. Reliable calls spawn them, and snapshots.gd has their state.
extends "res://match.gd"

const Snapshots := preload("res://snapshots.gd")
const Body := preload("res://circles.gd").Body

var crates := {}
var players := {} # by peer id
var healths := {} # a client's, by id; they outlive a crate that a snapshot has deleted
var avatars := {} # the server's bodies for the players
var next_id := 0
var churned := 0


func _init() -> void:
	args.merge({style = "array"})


func _ready() -> void:
	$Snapshots.set_script(Snapshots)
	super()
	if args.role != "server":
		return
	for _i: int in args.crates:
		add_crate(0)
	multiplayer.peer_connected.connect(admit)
	multiplayer.peer_disconnected.connect(func(id: int) -> void:
		avatars[id].free()
		avatars.erase(id)
		despawn.rpc(id))


func admit(peer_id: int) -> void:
	for id: int in crates:
		spawn_crate.rpc_id(peer_id, id, crates[id].position, crates[id].health)
	for id: int in players:
		spawn_player.rpc_id(peer_id, id)
	avatars[peer_id] = Body.new()
	avatars[peer_id].position = Vector3(20, 0, 20)
	add_child(avatars[peer_id])
	spawn_player.rpc(peer_id)


func add_crate(t: float) -> void:
	var id := next_id
	next_id += 1
	yard.add(id, t)
	var crate := obtain(crates, id)
	crate.follow(yard.bodies[id])
	crate.health = health_at(id, t)
	spawn_crate.rpc(id, crate.position, crate.health)


func obtain(table: Dictionary, id: int) -> Node:
	if not table.has(id):
		var node: Node = load("res://crate_2d.gd" if args.flat else "res://crate.gd").new()
		node.name = str(id)
		node.health = healths.get(id, node.health)
		table[id] = node
		($Crates if is_same(table, crates) else $Players).add_child(node)
	return table[id]


func find(id: int) -> Node:
	return crates.get(id, players.get(id))


func remove(id: int) -> void:
	if find(id):
		find(id).free()
	crates.erase(id)
	players.erase(id)


@rpc("reliable")
func spawn_crate(id: int, at: Variant, health: int) -> void:
	if not crates.has(id):
		obtain(crates, id).position = at
	hit(id, health)


@rpc("reliable", "call_local")
func spawn_player(id: int) -> void:
	obtain(players, id)


@rpc("reliable", "call_local")
func despawn(id: int) -> void:
	remove(id)


@rpc("reliable", "call_local")
func hit(id: int, health: int) -> void:
	healths[id] = health
	if crates.has(id):
		crates[id].health = health


@rpc("any_peer", "unreliable_ordered")
func steer(direction: Vector2) -> void:
	var avatar: Body = avatars.get(multiplayer.get_remote_sender_id())
	if avatar:
		avatar.linear_velocity = Vector3(direction.x, 0, direction.y) * 2


func _process(delta: float) -> void:
	super(delta)
	if args.role == "client" and epoch > 0 and not done:
		steer.rpc_id(1, Vector2.from_angle(clock()))


func serve(t: float) -> void:
	# Twice a second a crate goes for good, and one with a new id comes.
	if churned < int(t * 2) and t < stop_time():
		churned = int(t * 2)
		var victim: int = crates.keys()[churned * 37 % crates.size()]
		yard.bodies[victim].free()
		yard.bodies.erase(victim)
		despawn.rpc(victim)
		add_crate(t)
	for id: int in crates:
		crates[id].follow(yard.bodies[id])
		if crates[id].health != health_at(id, t):
			hit.rpc(id, health_at(id, t))
	for id: int in avatars:
		var avatar: Body = avatars[id]
		if t < stop_time() and avatar.linear_velocity:
			avatar.position += avatar.linear_velocity * get_process_delta_time()
			avatar.rotation.y = atan2(avatar.linear_velocity.x, avatar.linear_velocity.z)
		players[id].follow(avatar)
	if avatars:
		$Snapshots.call("send_" + args.style)


func shown_crates() -> Dictionary:
	return crates


func viewpoint() -> Vector3:
	var own: Node = players.get(multiplayer.get_unique_id())
	return own.pose().origin if own else Vector3.ZERO


func extras() -> Dictionary:
	return {players_seen = players.size(), flickers = $Snapshots.flickers}
