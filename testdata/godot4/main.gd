# Crates and players, replicated by MultiplayerSpawner and MultiplayerSynchronizer.
extends "res://match.gd"

const Player := preload("res://player.tscn")
const Level := preload("res://level.gd")
const SHY := 7 # the crate whose visibility is toggled; the engine despawns it for a peer that may not see it

var crates := {}
var churned := 0
var level: Level
var push_waits: Array[float] = []
var inputs_altered := 0
var input_ages: Array[float] = []


func _init() -> void:
	args.merge({style = "always", mover = "server", hide = true, level = false})


func _ready() -> void:
	super()
	if args.level:
		level = Level.new()
		add_child(level)
	if args.role != "server":
		return
	for id: int in args.crates:
		yard.add(id, 0)
		spawn_crate(id)
	multiplayer.peer_connected.connect(func(id: int) -> void:
		var player := Player.instantiate()
		player.name = str(id)
		$Players.add_child(player)
		reveal(id, true))
	multiplayer.peer_disconnected.connect(func(id: int) -> void: $Players.get_node(str(id)).queue_free())


func _process(delta: float) -> void:
	super(delta)
	if level and args.role == "client" and clock() > WARM_UP:
		level.push(clock(), push_waits)


@rpc("reliable", "call_local")
func free_level() -> void:
	level.free()
	level = null


func spawn_crate(id: int) -> void:
	var crate: Node = load("res://crate_%s.tscn" % args.style).instantiate()
	crate.name = "Crate%d" % id
	crate.follow(yard.bodies[id])
	crate.health = health_at(id, minf(clock(), stop_time()))
	crate.get_node("Sync").public_visibility = id != SHY
	crates[id] = crate
	$Crates.add_child(crate)


func reveal(id: int, visible: bool) -> void:
	if crates.has(SHY):
		crates[SHY].get_node("Sync").set_visibility_for(id, visible)
	$Beacon/Sync.set_visibility_for(id, visible) # it was not spawned, so it only falls silent


func serve(t: float) -> void:
	var stopped := t >= stop_time()
	for id: int in crates:
		crates[id].follow(yard.bodies[id])
		crates[id].health = health_at(id, t)
	$Beacon.position = beacon_place(t) * beacon_scale()
	if level and t > stop_time() - 1:
		free_level.rpc()
	elif level:
		level.drive(t)
	for id in multiplayer.get_peers():
		reveal(id, not args.hide or stopped or int((t + id % 2) / 2) % 3 != 2)
	# Twice a second a crate is freed, and the one before it comes back under its old name.
	if churned < int(t * 2) or stopped and crates.size() < args.crates:
		for id: int in args.crates:
			if not crates.has(id):
				spawn_crate(id)
		churned = int(t * 2)
		var victim: int = churned * 37 % args.crates
		if not stopped and victim != SHY:
			crates[victim].free()
			crates.erase(victim)


static func beacon_place(t: float) -> Vector3:
	return Vector3(cos(t), 0, sin(t)) * 3


# In a 2D game the relay's tolerance is in pixels.
func beacon_scale() -> float:
	return 32.0 if args.style == "2d" else 1.0


func shown_crates() -> Dictionary:
	var shown := {}
	for crate in $Crates.get_children():
		shown[crate.name.trim_prefix("Crate").to_int()] = crate
	return shown


func viewpoint() -> Vector3:
	var own := $Players.get_node_or_null(str(multiplayer.get_unique_id()))
	return own.position if own else Vector3.ZERO


func sample(t: float) -> void:
	super(t)
	for player in $Players.get_children():
		var input := player.get_node("Input")
		if not input.is_multiplayer_authority() and input.pressed_at > 0:
			input_ages.append(t - input.pressed_at)
			inputs_altered += int(input.direction != Vector2.from_angle(input.pressed_at) or t - input.pressed_at > TAU - 0.5)


func extras() -> Dictionary:
	return {
		beacon_wrong = ($Beacon.position / beacon_scale()).distance_to(beacon_place(stop_time())) > 0.005,
		players_seen = $Players.get_child_count(), others_input_age_ms = roundi(mean(input_ages) * 1000),
		inputs_altered = inputs_altered, level_freed = args.level and not level,
		pushes = push_waits.size(), push_median_ms = roundi(median(push_waits) * 1000),
	}
