#include "glue.h"

#include <errno.h>
#include <string.h>

#include "_cgo_export.h"

#define EACH(node, list) \
	for (ENetListIterator node = enet_list_begin(list); node != enet_list_end(list); node = enet_list_next(node))

// libenet sends by walking every slot of a host. Showing it one slot, or none,
// makes the cost independent of the number of peers, tells whose bytes were
// sent, and keeps one peer's failed send from ending the walk for the others.
typedef struct {
	ENetPeer *peers;
	size_t count;
} slots;

static slots show(ENetHost *host, slots shown) {
	slots before = {host->peers, host->peerCount};
	host->peers = shown.peers;
	host->peerCount = shown.count;
	return before;
}

// No event of libenet's has this type.
#define DATAGRAM_HANDLED ((ENetEventType)(ENET_EVENT_TYPE_RECEIVE + 1))

// A pending event makes enet_host_service return after this datagram. So a
// disconnect never finds earlier packets undispatched, which it would discard.
static int ENET_CALLBACK intercept(ENetHost *host, ENetEvent *event) {
	enum { PROCEED, SWALLOW };
	glue_turn *turn = (glue_turn *)event;
	event->type = DATAGRAM_HANDLED;
	turn->newest = NULL;
	turn->datagrams++;
	if (host->receivedDataLength < 2)
		return SWALLOW;

	size_t slot = (host->receivedData[0] << 8 | host->receivedData[1]) & ENET_PROTOCOL_MAXIMUM_PEER_ID;
	if (slot == ENET_PROTOCOL_MAXIMUM_PEER_ID) {
		if (host->receivedDataLength > sizeof turn->request)
			return SWALLOW;
		turn->request_from = host->receivedAddress;
		turn->request_size = host->receivedDataLength;
		memcpy(turn->request, host->receivedData, host->receivedDataLength);
	} else {
		if (slot >= turn->peer_count)
			return SWALLOW;
		ENetPeer *peer = &turn->peers[slot];
		if (peer->state == ENET_PEER_STATE_DISCONNECTED || peer->address.host != host->receivedAddress.host ||
		    peer->address.port != host->receivedAddress.port)
			return SWALLOW;
		turn->sender = turn->newest = peer;
		turn->heard_before = peer->incomingDataTotal;
	}
	show(host, (slots){turn->peers, turn->peer_count});
	return PROCEED;
}

void glue_service(ENetHost *host, ENetPeer *peer, glue_turn *turn) {
	*turn = (glue_turn){.peers = host->peers, .peer_count = host->peerCount};
	host->intercept = intercept;

	// The once-a-second bandwidth review must see every slot, so it runs here and is held off inside.
	enet_host_bandwidth_throttle(host);
	enet_uint32 reviewed = host->bandwidthThrottleEpoch;
	host->bandwidthThrottleEpoch = enet_time_get();

	slots all = show(host, peer ? (slots){peer, 1} : (slots){host->peers, 0});
	errno = 0;
	int result = enet_host_service(host, &turn->event, 0);
	// Only errno tells an empty socket from an empty datagram.
	turn->drained = result == 0 && errno == EWOULDBLOCK && turn->event.type == ENET_EVENT_TYPE_NONE;
	turn->datagrams += result <= 0 && errno == 0; // an empty or oversized one never reaches intercept
	turn->accepted = result > 0 && turn->newest && turn->newest->incomingDataTotal > turn->heard_before;
	show(host, all);

	host->bandwidthThrottleEpoch = reviewed;
	if (turn->event.type == DATAGRAM_HANDLED)
		turn->event.type = ENET_EVENT_TYPE_NONE;
}

void glue_flush(ENetPeer *peer) {
	slots all = show(peer->host, (slots){peer, 1});
	enet_host_flush(peer->host);
	show(peer->host, all);
}

// The ping is the last command to leave, so no other's resend time was taken from it.
int glue_flush_with_probe(ENetPeer *peer) {
	void *last = enet_list_back(&peer->outgoingCommands);
	enet_peer_ping(peer);
	ENetOutgoingCommand *ping = enet_list_back(&peer->outgoingCommands);
	glue_flush(peer);
	if (ping == last)
		return -1;
	int number = ping->sendAttempts > 0 ? ping->reliableSequenceNumber : -1;
	enet_free(enet_list_remove(&ping->outgoingCommandList));
	return number;
}

void glue_disconnect_now(ENetPeer *peer, enet_uint32 data) {
	slots all = show(peer->host, (slots){peer, 1});
	enet_peer_disconnect_now(peer, data);
	show(peer->host, all);
}

static void ENET_CALLBACK packet_freed(ENetPacket *packet) {
	glue_ledger *ledger = packet->userData;
	ledger->bytes -= packet->dataLength;
	ledger->packets--;
	if (!(packet->flags & (ENET_PACKET_FLAG_RELIABLE | ENET_PACKET_FLAG_SENT)))
		ledger->discarded++;
}

int glue_send(ENetPeer *peer, enet_uint8 channel, ENetPacket *packet, glue_ledger *ledger) {
	packet->userData = ledger;
	packet->freeCallback = packet_freed;
	ledger->bytes += packet->dataLength;
	ledger->packets++;
	return enet_peer_send(peer, channel, packet);
}

static size_t never_sent(ENetList *commands) {
	size_t bytes = 0;
	EACH(node, commands) {
		ENetOutgoingCommand *command = (ENetOutgoingCommand *)node;
		if (command->sendAttempts == 0)
			bytes += command->fragmentLength;
	}
	return bytes;
}

size_t glue_unsent(ENetPeer *peer) {
	size_t bytes = never_sent(&peer->outgoingCommands);
#if ENET_VERSION >= ENET_VERSION_CREATE(1, 3, 18)
	bytes += never_sent(&peer->outgoingSendReliableCommands);
#endif
	return bytes;
}

static void count_waiting(glue_waiting *waiting, ENetList *commands) {
	EACH(node, commands) {
		ENetPacket *packet = ((ENetIncomingCommand *)node)->packet;
		size_t size = packet ? packet->dataLength : 0;
		waiting->bytes += size;
		waiting->packets++;
		if (size > waiting->largest)
			waiting->largest = size;
	}
}

glue_waiting glue_recount(ENetPeer *peer) {
	glue_waiting waiting = {0};
	count_waiting(&waiting, &peer->dispatchedCommands);
	for (size_t i = 0; i < peer->channelCount; i++) {
		count_waiting(&waiting, &peer->channels[i].incomingReliableCommands);
		count_waiting(&waiting, &peer->channels[i].incomingUnreliableCommands);
	}
	peer->totalWaitingData = waiting.bytes;
	return waiting;
}

void glue_use_checksum(ENetHost *host) { host->checksum = enet_crc32; }

// The range coder reads a byte from every buffer, even the empty one of an empty packet.
static size_t ENET_CALLBACK range_compress_datagram(void *coder, const ENetBuffer *buffers, size_t count, size_t size,
                                                    enet_uint8 *out, size_t room) {
	ENetBuffer filled[ENET_BUFFER_MAXIMUM];
	size_t kept = 0;
	for (size_t i = 0; i < count; i++)
		if (buffers[i].dataLength > 0)
			filled[kept++] = buffers[i];
	return enet_range_coder_compress(coder, filled, kept, size, out, room);
}

bool glue_use_range_coder(ENetHost *host) {
	ENetCompressor compressor = {
		.context = enet_range_coder_create(),
		.compress = range_compress_datagram,
		.decompress = enet_range_coder_decompress,
		.destroy = enet_range_coder_destroy,
	};
	if (compressor.context == NULL)
		return false;
	enet_host_compress(host, &compressor);
	return true;
}

static size_t ENET_CALLBACK codec_compress(void *codec, const ENetBuffer *buffers, size_t count, size_t size,
                                           enet_uint8 *out, size_t room) {
	enet_uint8 joined[ENET_PROTOCOL_MAXIMUM_MTU];
	size_t length = 0;
	for (size_t i = 0; i < count; i++) {
		if (buffers[i].dataLength > sizeof joined - length)
			return 0;
		if (buffers[i].dataLength > 0)
			memcpy(joined + length, buffers[i].data, buffers[i].dataLength);
		length += buffers[i].dataLength;
	}
	return glueCode((uintptr_t)codec, true, joined, length, out, room);
}

static size_t ENET_CALLBACK codec_decompress(void *codec, const enet_uint8 *in, size_t size, enet_uint8 *out, size_t room) {
	return glueCode((uintptr_t)codec, false, (enet_uint8 *)in, size, out, room);
}

// The context is the codec's number. libenet takes a null one for no compressor.
void glue_use_codec(ENetHost *host, uintptr_t codec) {
	ENetCompressor compressor = {.context = (void *)codec, .compress = codec_compress, .decompress = codec_decompress};
	enet_host_compress(host, &compressor);
}
