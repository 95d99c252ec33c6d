## Runs relay_join.gd on each case in cases.json, all at once, and prints how each ended.
## A native build has no WebRTC, so a stand-in takes the place of the browser's connection.
extends SceneTree


class Channel extends WebRTCDataChannelExtension:
	var state := STATE_CONNECTING

	func _get_ready_state() -> ChannelState: return state
	func _get_available_packet_count() -> int: return 0
	func _poll() -> Error: return OK
	func _close() -> void: state = STATE_CLOSED


class Connection extends WebRTCPeerConnectionExtension:
	var fate: String
	var offer: String
	var state := STATE_NEW
	var offering := false
	var channels: Array[Channel] = []

	func _initialize(_config: Dictionary) -> Error: return OK
	func _get_connection_state() -> ConnectionState: return state
	func _set_local_description(_type: String, _sdp: String) -> Error: return OK
	func _close() -> void: state = STATE_CLOSED

	func _create_data_channel(_label: String, _config: Dictionary) -> WebRTCDataChannel:
		channels.append(Channel.new())
		return channels[-1]

	func _create_offer() -> Error:
		offering = fate != "no offer"
		return OK

	func _poll() -> Error:
		if offering:
			offering = false
			session_description_created.emit("offer", offer)
		return OK

	func _set_remote_description(type: String, sdp: String) -> Error:
		if type != "answer" or not sdp.contains("a=candidate"):
			return ERR_INVALID_DATA
		state = {"ice fails": STATE_FAILED, "ice stalls": STATE_CONNECTING}.get(fate, STATE_CONNECTED)
		for channel in channels:
			channel.state = Channel.STATE_CLOSED if fate == "channel closes" else Channel.STATE_OPEN
		return OK


class Joiner extends "res://relay_join.gd":
	var case: Dictionary

	func _new_connection() -> WebRTCPeerConnection:
		if case.fate == "no webrtc":
			return super()
		var connection := Connection.new()
		connection.fate = case.fate
		connection.offer = case.offer
		return connection


var endings := {}


func _initialize() -> void:
	await process_frame
	paused = true
	var cases: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://cases.json"))
	for title: String in cases:
		start(title, cases[title])
	while endings.values().any(func(seen: Array) -> bool: return seen.is_empty()):
		await process_frame
	for _frame in 10: # for any second ending
		await process_frame
	print(JSON.stringify(endings))
	quit()


func start(title: String, case: Dictionary) -> void:
	var joiner := Joiner.new()
	root.add_child(joiner)
	set_multiplayer(SceneMultiplayer.new(), joiner.get_path())
	endings[title] = []
	joiner.case = case
	joiner.patience = case.patience
	joiner.multiplayer.connected_to_server.connect(func() -> void: endings[title].append("connected"))
	joiner.failed.connect(func(reason: String) -> void:
		endings[title].append(reason if joiner.multiplayer.multiplayer_peer is OfflineMultiplayerPeer else "the peer was left in place"))
	if case.fate == "twice":
		joiner.join(case.url)
	joiner.join(case.url, [MultiplayerPeer.TRANSFER_MODE_RELIABLE] if case.fate == "other channels" else [])
