## Joins a relay's WebRTC listener from a Godot 4 web export. This script has not been run.
##
## In place of ENetMultiplayerPeer.create_client:
##     var joiner := RelayJoin.new()
##     add_child(joiner)
##     joiner.failed.connect(push_error)
##     joiner.join("https://relay.example.com:7779")
## Then wait for multiplayer.connected_to_server as usual.
class_name RelayJoin
extends HTTPRequest

signal failed(reason: String)

var _connection: WebRTCPeerConnection


## channels has a MultiplayerPeer.TransferMode for each transfer channel from 1 up,
## as in the listener's godot_peer.channels.
func join(relay_url: String, channels: Array = [], token := "") -> void:
	var peer := WebRTCMultiplayerPeer.new()
	var id := peer.generate_unique_id()
	_connection = WebRTCPeerConnection.new()
	if _connection.initialize() != OK or peer.create_client(id, channels) != OK or peer.add_peer(_connection, 1) != OK:
		failed.emit("WebRTC is not available, or a channel mode is wrong")
		return
	multiplayer.multiplayer_peer = peer
	_connection.session_description_created.connect(_send_offer.bind(relay_url, id, channels, token))
	if _connection.create_offer() != OK:
		_fail("no offer could be made")


# No candidates are sent: the relay learns this end's address from its checks, and its own are in the answer.
func _send_offer(type: String, sdp: String, relay_url: String, id: int, channels: Array, token: String) -> void:
	_connection.set_local_description(type, sdp)
	var headers := PackedStringArray(["Content-Type: application/json"])
	if token != "":
		headers.append("Authorization: Bearer " + token)
	var offer := JSON.stringify({"version": 1, "sdp": sdp, "id": id, "channels": channels})
	timeout = 10.0
	if request(relay_url.trim_suffix("/") + "/godot", headers, HTTPClient.METHOD_POST, offer) != OK:
		_fail("the relay's URL is not usable")
		return
	var response: Array = await request_completed
	var body: String = response[3].get_string_from_utf8()
	if response[0] != RESULT_SUCCESS:
		_fail("the relay did not answer, or does not allow this page's origin")
	elif response[1] != HTTPClient.RESPONSE_OK:
		_fail(body.strip_edges())
	else:
		_connection.set_remote_description("answer", JSON.parse_string(body)["sdp"])


func _fail(reason: String) -> void:
	multiplayer.multiplayer_peer = OfflineMultiplayerPeer.new()
	failed.emit(reason)
