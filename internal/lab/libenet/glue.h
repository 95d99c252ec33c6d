// The parts of the binding that must be C: callbacks, and walks over libenet's lists.
#pragma once

#include <enet/enet.h>
#include <stdbool.h>
#include <stdint.h>

// glue_turn is what one glue_service call saw.
typedef struct {
	ENetEvent event; // first: it is the intercept callback's only way to the rest
	ENetPeer *peers;
	size_t peer_count;
	ENetPeer *sender;
	ENetPeer *newest;         // the sender of the last datagram read, if it was a peer
	enet_uint32 heard_before; // its incomingDataTotal until then
	bool accepted;            // that datagram passed libenet's checks, and receivedData holds it decompressed
	bool drained;
	int datagrams; // read, whatever became of them
	ENetAddress request_from;
	size_t request_size;
	enet_uint8 request[96];
} glue_turn;

// glue_ledger follows the packets that were given to one peer.
typedef struct {
	size_t bytes, packets; // not freed yet
	uint64_t discarded;
} glue_ledger;

typedef struct {
	size_t bytes, packets, largest;
} glue_waiting;

void glue_service(ENetHost *host, ENetPeer *peer, glue_turn *turn);
void glue_flush(ENetPeer *peer);
int glue_flush_with_probe(ENetPeer *peer);
void glue_disconnect_now(ENetPeer *peer, enet_uint32 data);
int glue_send(ENetPeer *peer, enet_uint8 channel, ENetPacket *packet, glue_ledger *ledger);
size_t glue_unsent(ENetPeer *peer);
glue_waiting glue_recount(ENetPeer *peer);
void glue_use_checksum(ENetHost *host);
bool glue_use_range_coder(ENetHost *host);
void glue_use_codec(ENetHost *host, uintptr_t codec);
