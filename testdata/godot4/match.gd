# The connection, the clock, the events and the verdict. A game extends this and replicates its crates.
extends Node

const Truth := preload("res://truth.gd")
const REST := 3.0 # the last seconds, in which nothing moves
const WARM_UP := 2.0
const EVENTS_PER_SECOND := 10
const SAMPLED := 25 # crates at a time
const COMPRESSION := {
	none = ENetConnection.COMPRESS_NONE, range = ENetConnection.COMPRESS_RANGE_CODER,
	fastlz = ENetConnection.COMPRESS_FASTLZ, zlib = ENetConnection.COMPRESS_ZLIB, zstd = ENetConnection.COMPRESS_ZSTD,
}

var args := {
	role = "server", port = 7777, crates = 300, seconds = 12.0, compression = "none", fps = 30, auth = false, near = 1e9,
	players = 1, stay = false, motion = "circles", busy = false, flat = false, truth = "user://truth", visit = 0.0, split = false,
}
var yard: Node # the server's bodies, which the crates follow
var truth := Truth.new()
var peer := ENetMultiplayerPeer.new()
var epoch := 0.0 # the wall clock when the match began
var done := false

var events_sent := 0
var next_event := -1
var events_missing := 0
var events_out_of_order := 0
var joined_at := 0.0
var sampled_at := 0.0
var frames := 0
var frames_at_rest := 0
var sightings: Array[Array] = [] # of [id, time, place, viewpoint]
var echoes: Array[float] = []
var throttles: Array[float] = []


# What a game provides.
func serve(_t: float) -> void: pass
func shown_crates() -> Dictionary: return {} # id -> node with pose() and health
func viewpoint() -> Vector3: return Vector3.ZERO
func extras() -> Dictionary: return {}


func _ready() -> void:
	for arg in OS.get_cmdline_user_args():
		var key := arg.trim_prefix("--").get_slice("=", 0)
		if not args.has(key):
			push_error("unknown argument " + arg)
			return get_tree().quit(2)
		var value := arg.get_slice("=", 1)
		args[key] = value in ["1", "true"] if args[key] is bool else type_convert(value, typeof(args[key]))
	Engine.max_fps = args.fps
	args.flat = args.flat or args.style == "2d"
	if args.auth:
		multiplayer.auth_callback = func(id: int, data: PackedByteArray) -> void:
			if data.get_string_from_utf8() == "hello":
				multiplayer.complete_auth(id)
		multiplayer.auth_timeout = 10
		multiplayer.peer_authenticating.connect(func(id: int) -> void: multiplayer.send_auth(id, "hello".to_utf8_buffer()))
	var serving: bool = args.role == "server"
	if serving:
		peer.set_bind_ip("127.0.0.1")
	if (peer.create_server(args.port) if serving else peer.create_client("127.0.0.1", args.port)) != OK:
		return get_tree().quit(1)
	peer.host.compress(COMPRESSION[args.compression])
	multiplayer.multiplayer_peer = peer
	if serving:
		yard = load("res://%s.gd" % args.motion).new(args.crates, args.busy, args.flat)
		add_child(yard)
		multiplayer.peer_connected.connect(greet)
		print("listening")
	else:
		multiplayer.server_disconnected.connect(give_up.bind("disconnected"))
		multiplayer.connection_failed.connect(give_up.bind("connection failed"))
		get_tree().create_timer(45).timeout.connect(func() -> void: if epoch == 0: give_up("never welcomed"))


func clock() -> float:
	return Time.get_unix_time_from_system() - epoch if epoch > 0 else 0.0


func stop_time() -> float:
	return args.seconds - REST


static func health_at(id: int, t: float) -> int:
	return 100 - int(t / 6 + fmod(id * 0.618034, 1.0))


func greet(id: int) -> void:
	if epoch > 0:
		welcome.rpc_id(id, epoch, args.seconds, args.crates, events_sent)
	elif multiplayer.get_peers().size() >= args.players:
		epoch = Time.get_unix_time_from_system()
		welcome.rpc(epoch, args.seconds, args.crates, events_sent)
		print("began")


@rpc("reliable")
func welcome(started: float, seconds: float, crates: int, first_event: int) -> void:
	epoch = started
	args.seconds = seconds
	args.crates = crates
	next_event = first_event
	joined_at = clock()
	if args.visit > 0:
		get_tree().create_timer(args.visit).timeout.connect(get_tree().quit)


@rpc("reliable")
func event(number: int) -> void:
	if number < next_event:
		events_out_of_order += 1
		return
	events_missing += number - next_event
	next_event = number + 1


@rpc("any_peer", "reliable")
func ping(sent: float) -> void:
	pong.rpc_id(multiplayer.get_remote_sender_id(), sent)


@rpc("reliable")
func pong(sent: float) -> void:
	echoes.append(clock() - sent)


func _process(_delta: float) -> void:
	if done:
		return
	var t := clock()
	if t > stop_time():
		frames_at_rest += 1
	if args.role == "server":
		play(minf(t, stop_time()))
		while events_sent < int(minf(t, stop_time()) * EVENTS_PER_SECOND):
			event.rpc(events_sent)
			events_sent += 1
		if t > WARM_UP and t < stop_time():
			if frames == 0:
				print("warmed up")
			frames += 1
			for link in peer.host.get_peers():
				throttles.append(link.get_statistic(ENetPacketPeer.PEER_PACKET_THROTTLE) / ENetPacketPeer.PACKET_THROTTLE_SCALE)
		elif t > stop_time() and frames > 0:
			print("stopped")
			# ENet discards the rest of the unreliable messages, before sending, when the round trip varies.
			print(JSON.stringify({fps = roundi(frames / (stop_time() - WARM_UP)), unthrottled_percent = roundi(100 * mean(throttles))}))
			frames = 0
		if t > args.seconds + 3 and not args.stay:
			get_tree().quit()
	elif t > args.seconds + minf(joined_at / 4, 1): # the engine logs an error when two peers leave at once
		if frames_at_rest >= (REST - 0.5) * args.fps and truth.read(args.truth, epoch): # in frames, so that a stalled machine gets its time
			report()
	elif epoch > 0 and t > joined_at + WARM_UP and t < stop_time():
		frames += 1
		if t - sampled_at > 0.07:
			sampled_at = t
			ping.rpc_id(1, t)
			sample(t)


func play(t: float) -> void:
	var stopped := t >= stop_time()
	if not truth.at_rest:
		yard.advance(t, stopped)
	serve(t)
	if not stopped and t > 0:
		truth.note(t, yard.bodies)
	elif stopped and frames_at_rest == 2: # the physics has had a step in which to freeze
		var crates := shown_crates()
		for id: int in crates:
			truth.at_rest[id] = [crates[id].pose(), crates[id].health]
		truth.save(args.truth, epoch)


func sample(t: float) -> void:
	var crates := shown_crates()
	var ids := crates.keys()
	ids.shuffle()
	for id: int in ids.slice(0, SAMPLED):
		sightings.append([id, t, crates[id].pose().origin, viewpoint()])


func report() -> void:
	done = true
	var ages: Array[float] = []
	var errors: Array[float] = []
	for seen in sightings:
		var place: Variant = truth.moving_at(seen[0], seen[1])
		if place != null and place.distance_to(seen[3]) < args.near:
			ages.append(truth.age(seen[0], seen[1], seen[2]))
			errors.append(place.distance_to(seen[2]))
	var crates := shown_crates()
	var wrong := 0
	for id: int in crates.merged(truth.at_rest):
		var fault := truth.fault(id, crates.get(id))
		if fault and not (truth.at_rest.has(id) and truth.at_rest[id][0].origin.distance_to(viewpoint()) >= args.near):
			wrong += 1
			print("wrong: crate %d is %s" % [id, fault])
	ages.sort()
	var received := peer.host.pop_statistic(ENetConnection.HOST_TOTAL_RECEIVED_DATA) + 28 * peer.host.pop_statistic(ENetConnection.HOST_TOTAL_RECEIVED_PACKETS)
	var verdict := {
		age_ms = roundi(mean(ages) * 1000), age_median_ms = roundi(median(ages) * 1000),
		age_p99_ms = roundi(ages[int(ages.size() * 0.99)] * 1000) if ages else 0,
		error_mm = roundi(mean(errors) * 1000), samples = ages.size(),
		crates_seen = crates.size(), crates_expected = args.crates, wrong_at_rest = wrong,
		events_missing = events_missing + int(stop_time() * EVENTS_PER_SECOND) - next_event, events_out_of_order = events_out_of_order,
		echo_ms = roundi(mean(echoes) * 1000), echoes = echoes.size(),
		fps = roundi(frames / maxf(stop_time() - joined_at - WARM_UP, 0.1)),
		received_bytes_per_s = roundi(received / maxf(clock() - joined_at, 0.1)),
	}
	verdict.merge(extras())
	print(JSON.stringify(verdict, "", false))
	if not args.stay:
		get_tree().quit()


func give_up(why: String) -> void:
	if not done:
		done = true
		print(JSON.stringify({failed = why, at = clock()}))
		get_tree().quit(1)


func _exit_tree() -> void:
	peer.close()


static func median(values: Array[float]) -> float:
	values.sort()
	return values[values.size() >> 1] if values else 0.0


static func mean(values: Array[float]) -> float:
	var sum := 0.0
	for value in values:
		sum += value
	return sum / maxi(values.size(), 1)
