/* client PORT [PLAYERS]
 *
 * Joins the game on a loopback port with some players, each on a socket of its own. A player
 * leaves once the world has stopped and its picture of it is right, and prints a line of JSON.
 *
 *     cc -O2 -o client client.c -lenet -lm
 */
#include <enet/enet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "world.h"

/* A little over the relay's default tolerance of 1 mm and 0.5 degrees. */
static const double CLOSE_METRES = 0.0015, CLOSE_RADIANS = 0.011;

enum life { UNKNOWN, ALIVE, GONE };

struct object {
    enum life life;
    int own;
    uint32_t tick; /* of its state; 0: none yet */
    struct record state;
};

struct player {
    ENetHost *host;
    ENetPeer *peer;
    struct object *objects; /* by id */
    uint32_t number, last_move, last_id, inputs;
    int stopped, done;
    unsigned spawns, despawns, events, misordered, malformed, early, late;
    unsigned records, inexact, own_records, own_inexact, last_input, largest;
};

static int close_to(const struct record *a, const struct record *b) {
    double distance = 0, dot = 0;
    for (int i = 0; i < 3; i++) distance += pow(a->position[i] - b->position[i], 2);
    for (int i = 0; i < 4; i++) dot += (double)a->rotation[i] * b->rotation[i];
    return sqrt(distance) <= CLOSE_METRES && fabs(dot) >= cos(CLOSE_RADIANS / 2) &&
           a->health == b->health && a->animation == b->animation;
}

static int settled(const struct player *p) {
    for (uint32_t id = 0; id <= p->last_id; id++) {
        struct record truth = state_at(id, p->last_move, p->last_move);
        const struct object *o = &p->objects[id];
        if (o->life == ALIVE && (!o->tick || !close_to(&o->state, &truth))) return 0;
    }
    return 1;
}

static void take_record(struct player *p, uint32_t tick, const struct record *record) {
    struct object *o = &p->objects[record->id % MOST_IDS];
    p->early += o->life == UNKNOWN;
    p->late += o->life == GONE;
    if (o->life != ALIVE || tick < o->tick) return;
    struct record truth = state_at(record->id, tick, p->last_move);
    int inexact = memcmp(record, &truth, sizeof truth) != 0;
    p->records++;
    p->inexact += inexact;
    p->own_records += o->own;
    p->own_inexact += o->own && inexact;
    o->tick = tick;
    o->state = *record;
}

static int take_snapshot(struct player *p, const struct snapshot *snapshot, size_t size) {
    if (size < sizeof *snapshot || snapshot->type != SNAPSHOT ||
        size != sizeof *snapshot + snapshot->count * sizeof(struct record))
        return 0;
    if (size > p->largest) p->largest = (unsigned)size;
    if (snapshot->last_input > p->last_input) p->last_input = snapshot->last_input;
    for (int i = 0; i < snapshot->count; i++) take_record(p, snapshot->tick, &snapshot->records[i]);
    return 1;
}

static int take_event(struct player *p, const void *data, size_t size) {
    const struct welcome *welcome = data;
    const struct spawn *spawn = data;
    const struct despawn *despawn = data;
    const struct event *event = data;
    if (size == sizeof *welcome && welcome->type == WELCOME) {
        p->number = welcome->player;
        p->last_move = welcome->last_move;
    } else if (size == sizeof *spawn && spawn->type == SPAWN && spawn->id < MOST_IDS) {
        p->objects[spawn->id] = (struct object){.life = ALIVE, .own = spawn->owner == p->number};
        p->last_id = spawn->id;
        p->spawns++;
    } else if (size == sizeof *despawn && despawn->type == DESPAWN && despawn->id < MOST_IDS) {
        p->objects[despawn->id].life = GONE;
        p->despawns++;
    } else if (size == sizeof *event && event->type == EVENT) {
        p->misordered += event->number != ++p->events;
        p->stopped = event->last;
    } else {
        return 0;
    }
    return 1;
}

static void report(const struct player *p) {
    printf("{\"player\":%u,\"spawns\":%u,\"despawns\":%u,\"events\":%u,\"misordered\":%u,\"malformed\":%u,"
           "\"early\":%u,\"late\":%u,\"records\":%u,\"inexact\":%u,\"own_records\":%u,\"own_inexact\":%u,"
           "\"last_input\":%u,\"largest\":%u,\"udp_bytes\":%u}\n",
           p->number, p->spawns, p->despawns, p->events, p->misordered, p->malformed,
           p->early, p->late, p->records, p->inexact, p->own_records, p->own_inexact,
           p->last_input, p->largest, p->host->totalReceivedData);
    fflush(stdout);
}

static void step(struct player *p) {
    if (p->done || !p->number) return;
    if (p->stopped && settled(p)) {
        report(p);
        p->done = 1;
        enet_peer_disconnect(p->peer, 0);
        return;
    }
    struct input input = {.type = INPUT, .number = ++p->inputs};
    ENetPacket *packet = enet_packet_create(&input, sizeof input, 0);
    if (enet_peer_send(p->peer, CHANNEL_STATE, packet) < 0) enet_packet_destroy(packet);
}

static void serve(struct player *p) {
    ENetEvent event;
    while (enet_host_service(p->host, &event, 0) > 0) {
        if (event.type == ENET_EVENT_TYPE_DISCONNECT && !p->done) {
            fprintf(stderr, "player %u lost the connection\n", p->number);
            exit(1);
        }
        if (event.type != ENET_EVENT_TYPE_RECEIVE) continue;
        const void *data = event.packet->data;
        size_t size = event.packet->dataLength;
        p->malformed += !(event.channelID == CHANNEL_STATE ? take_snapshot(p, data, size) : take_event(p, data, size));
        enet_packet_destroy(event.packet);
    }
}

int main(int argc, char **argv) {
    int count = argc == 3 ? atoi(argv[2]) : 1;
    if (argc < 2 || argc > 3 || count < 1 || count > 4000) {
        fprintf(stderr, "usage: client PORT [PLAYERS(1..4000)]\n");
        return 2;
    }
    ENetAddress local = {0};
    struct player *players = calloc((size_t)count, sizeof *players);
    struct pollfd *sockets = calloc((size_t)count, sizeof *sockets);
    if (!players || !sockets || enet_initialize() || enet_address_set_host_ip(&local, "127.0.0.1")) return 1;
    ENetAddress remote = {.host = local.host, .port = (enet_uint16)atoi(argv[1])};
    for (int i = 0; i < count; i++) {
        struct player *p = &players[i];
        if (!(p->objects = calloc(MOST_IDS, sizeof *p->objects)) || !(p->host = enet_host_create(&local, 1, CHANNELS, 0, 0)) ||
            !(p->peer = enet_host_connect(p->host, &remote, CHANNELS, 0))) {
            fprintf(stderr, "cannot open the socket of player %d\n", i + 1);
            return 1;
        }
        sockets[i] = (struct pollfd){.fd = p->host->socket, .events = POLLIN};
    }

    /* A goodbye whose answer is lost would take half a minute to time out. */
    enum { GOODBYE_TICKS = TICK_RATE };
    enet_uint32 stepped = enet_time_get();
    for (int goodbye = 0; goodbye < GOODBYE_TICKS;) {
        poll(sockets, (nfds_t)count, 5);
        int due = enet_time_get() - stepped >= 1000 / TICK_RATE, playing = 0, connected = 0;
        if (due) stepped = enet_time_get();
        for (int i = 0; i < count; i++) {
            if (due) step(&players[i]);
            if (due || sockets[i].revents) serve(&players[i]);
            playing += !players[i].done;
            connected += players[i].peer->state != ENET_PEER_STATE_DISCONNECTED;
        }
        if (!connected) break;
        goodbye += due && !playing;
    }
    return 0;
}
