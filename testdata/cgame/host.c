/* host PORT OBJECTS PLAYERS SECONDS
 *
 * Listens on loopback (port 0: any) and prints the port. Once all the players are in, the
 * world moves for SECONDS and then stands still. Every tick, each player is sent all of it:
 * an avatar for each player, the objects, and a few sparks that come and go.
 * The host exits when the last player has left.
 *
 *     cc -O2 -o host host.c -lenet -lm
 */
#include <enet/enet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "world.h"

enum { SPARKS = 4, SPARK_TICKS = 10, EVENT_TICKS = 5 };

static ENetHost *host;
static uint32_t objects, players, last_move;
static uint32_t joined, left, tick, events, first_spark;
static uint32_t last_input[ENET_PROTOCOL_MAXIMUM_PEER_ID];

static ENetPacket *reliable(const void *message, size_t size) {
    return enet_packet_create(message, size, ENET_PACKET_FLAG_RELIABLE);
}

static void announce(const void *message, size_t size) {
    enet_host_broadcast(host, CHANNEL_EVENTS, reliable(message, size));
}

static void send_to(ENetPeer *peer, int channel, ENetPacket *packet) {
    if (enet_peer_send(peer, (enet_uint8)channel, packet) < 0) enet_packet_destroy(packet);
}

static void spawn(uint32_t id, uint32_t owner, const char *prefab) {
    struct spawn message = {.type = SPAWN, .owner = (uint16_t)owner, .id = id};
    snprintf(message.prefab, sizeof message.prefab, "%s", prefab);
    announce(&message, sizeof message);
}

static void begin(void) {
    uint32_t id = 1;
    for (; id <= players; id++) spawn(id, id, "avatar");
    for (; id <= players + objects; id++) spawn(id, NOBODY, "crate");
    for (first_spark = id; id < first_spark + SPARKS; id++) spawn(id, NOBODY, "spark");
}

static void send_snapshots(struct snapshot *snapshot) {
    *snapshot = (struct snapshot){.type = SNAPSHOT, .tick = tick};
    for (uint32_t id = 1; id <= players + objects; id++)
        snapshot->records[snapshot->count++] = state_at(id, tick, last_move);
    for (uint32_t id = first_spark; id < first_spark + SPARKS; id++)
        snapshot->records[snapshot->count++] = state_at(id, tick, last_move);
    size_t size = sizeof *snapshot + snapshot->count * sizeof(struct record);
    for (size_t i = 0; i < host->peerCount; i++) {
        if (host->peers[i].state != ENET_PEER_STATE_CONNECTED) continue;
        snapshot->last_input = last_input[i];
        send_to(&host->peers[i], CHANNEL_STATE, enet_packet_create(snapshot, size, ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT));
    }
}

static void step(struct snapshot *snapshot) {
    if (++tick == 1) begin();
    if (tick <= last_move && tick % SPARK_TICKS == 0) {
        struct despawn gone = {.type = DESPAWN, .id = first_spark};
        announce(&gone, sizeof gone);
        spawn(first_spark++ + SPARKS, NOBODY, "spark");
    }
    if (tick <= last_move && tick % EVENT_TICKS == 0) {
        struct event event = {.type = EVENT, .last = tick == last_move, .number = ++events};
        announce(&event, sizeof event);
    }
    send_snapshots(snapshot);
    enet_host_flush(host);
}

static void handle(ENetEvent *event) {
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        struct welcome welcome = {.type = WELCOME, .player = (uint16_t)++joined, .last_move = last_move};
        send_to(event->peer, CHANNEL_EVENTS, reliable(&welcome, sizeof welcome));
    } else if (event->type == ENET_EVENT_TYPE_DISCONNECT) {
        left++;
    } else {
        struct input input;
        if (event->packet->dataLength == sizeof input) {
            memcpy(&input, event->packet->data, sizeof input);
            last_input[event->peer - host->peers] = input.number;
        }
        enet_packet_destroy(event->packet);
    }
}

int main(int argc, char **argv) {
    if (argc == 5) {
        objects = (uint32_t)atoi(argv[2]);
        players = (uint32_t)atoi(argv[3]);
        last_move = (uint32_t)atoi(argv[4]) * TICK_RATE;
    }
    if (objects > 60000 || players < 1 || players > 4000 || last_move < 1 || last_move > 3600 * TICK_RATE) {
        fprintf(stderr, "usage: host PORT OBJECTS(0..60000) PLAYERS(1..4000) SECONDS(1..3600)\n");
        return 2;
    }
    ENetAddress address = {.port = (enet_uint16)atoi(argv[1])};
    struct snapshot *snapshot = malloc(sizeof *snapshot + (players + objects + SPARKS) * sizeof(struct record));
    if (!snapshot || enet_initialize() || enet_address_set_host_ip(&address, "127.0.0.1") ||
        !(host = enet_host_create(&address, players, CHANNELS, 0, 0))) {
        fprintf(stderr, "cannot listen on port %s\n", argv[1]);
        return 1;
    }
    enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, 4 << 20); /* hundreds of players answer at once */
    printf("%u\n", host->address.port);
    fflush(stdout);

    enet_uint32 began = enet_time_get();
    while (left < players) {
        if (joined < players) began = enet_time_get();
        int32_t wait = (int32_t)(began + (tick + 1) * 1000 / TICK_RATE - enet_time_get());
        ENetEvent event;
        if (enet_host_service(host, &event, wait > 0 ? (enet_uint32)wait : 0) > 0)
            handle(&event);
        else if (joined >= players)
            step(snapshot);
    }
    enet_host_destroy(host);
    free(snapshot);
    return 0;
}
