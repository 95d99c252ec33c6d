## Joins a relay's WebRTC listener from a Godot 4 web export.
##
## In place of ENetMultiplayerPeer.create_client:
##     var joiner := RelayJoin.new()
##     add_child(joiner)
##     joiner.failed.connect(push_error)
##     joiner.join("https://relay.example.com:7779")
## Then wait for multiplayer.connected_to_server as usual. If the connection cannot be made, failed is emitted once.
class_name RelayJoin
extends HTTPRequest

signal failed(reason: String)

## The seconds that a whole join may take.
var patience := 20.0

var _peer: WebRTCMultiplayerPeer # null unless a join is under way
var _connection: WebRTCPeerConnection
var _deadline_ms := 0
var _if_late := ""


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS # a menu may have paused the tree
	request_completed.connect(_take_answer)


## channels has a MultiplayerPeer.TransferMode for each transfer channel from 1 up,
## as in the listener's godot_peer.channels. A join that is under way is given up.
func join(relay_url: String, channels: Array = [], token := "") -> void:
	_give_up()
	if not is_inside_tree():
		_fail("the RelayJoin node must be added to the tree first")
		return
	_peer = WebRTCMultiplayerPeer.new()
	_connection = _new_connection()
	var id := _peer.generate_unique_id()
	if _connection.initialize() != OK or _peer.create_client(id, channels) != OK or _peer.add_peer(_connection, 1) != OK:
		_fail("WebRTC is not available, or a channel mode is wrong")
		return
	multiplayer.multiplayer_peer = _peer
	_deadline_ms = Time.get_ticks_msec() + int(patience * 1000)
	_if_late = "no offer was made in time"
	_connection.session_description_created.connect(_send_offer.bind(relay_url, id, channels, token))
	if _connection.create_offer() != OK:
		_fail("no offer could be made")


func _new_connection() -> WebRTCPeerConnection:
	return WebRTCPeerConnection.new()


# The engine drops a connection that fails before it was made without any signal, and stays "connecting" for ever.
func _process(_delta: float) -> void:
	if _peer == null:
		return
	if _peer.get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTED:
		_peer = null
	elif multiplayer.multiplayer_peer != _peer: # the game has moved on
		_give_up()
	elif not _peer.has_peer(1):
		_fail("the WebRTC connection failed: the relay's UDP port may be unreachable")
	elif Time.get_ticks_msec() > _deadline_ms:
		_fail(_if_late)


# No candidates are sent: the relay learns this end's address from its checks, and its own are in the answer.
func _send_offer(type: String, sdp: String, relay_url: String, id: int, channels: Array, token: String) -> void:
	var headers := PackedStringArray(["Content-Type: application/json"])
	if token != "":
		headers.append("Authorization: Bearer " + token)
	var offer := JSON.stringify({"version": 1, "sdp": sdp, "id": id, "channels": channels})
	_if_late = "the relay did not answer in time"
	if _connection.set_local_description(type, sdp) != OK:
		_fail("no offer could be made")
	elif request(relay_url.trim_suffix("/") + "/godot", headers, HTTPClient.METHOD_POST, offer) != OK:
		_fail("the relay's URL is not usable")


func _take_answer(result: int, status: int, _headers: PackedStringArray, bytes: PackedByteArray) -> void:
	if _peer == null:
		return
	var body := bytes.get_string_from_utf8()
	var json := JSON.new()
	_if_late = "the WebRTC connection was not made in time: the relay's UDP port may be unreachable"
	if result != RESULT_SUCCESS:
		_fail("the relay did not answer, or does not allow this page's origin")
	elif status != HTTPClient.RESPONSE_OK:
		_fail("the relay refused with status %d: %s" % [status, body.strip_edges().left(200)])
	elif json.parse(body) != OK or not json.data is Dictionary or not json.data.get("sdp") is String:
		_fail("the answer is not a relay's: check the URL")
	elif _connection.set_remote_description("answer", json.data["sdp"]) != OK:
		_fail("the relay's answer is not usable")


func _give_up() -> void:
	if _peer == null:
		return
	cancel_request()
	if _connection.session_description_created.is_connected(_send_offer):
		_connection.session_description_created.disconnect(_send_offer)
	_connection.close()
	if is_inside_tree() and multiplayer.multiplayer_peer == _peer:
		multiplayer.multiplayer_peer = OfflineMultiplayerPeer.new()
	_peer = null


# This can be called from within the peer's poll, where it must not be replaced, so the work waits for the end of the frame.
func _fail(reason: String) -> void:
	_end.call_deferred(_peer, reason)


func _end(peer: WebRTCMultiplayerPeer, reason: String) -> void:
	if peer == _peer:
		_give_up()
		failed.emit(reason)
