/* Times 100-byte round trips between two stock libenet peers on loopback.
 *
 *   ping echo                           prints its port, and returns every message
 *   ping idle COUNT PORT                connects so many peers, prints "joined", and only keeps them alive
 *   ping COUNT PAUSE_US PORT...         prints "INDEX MICROSECONDS" for each round trip
 *
 * The ports take turns in short runs, so that the machine's noise falls on all alike. */
#include <enet/enet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SIZE = 100, RUN = 100, MOST_PORTS = 8, MOST_PEERS = 1024, PATIENCE_MS = 5000 };

static void fail(const char *why) {
    fprintf(stderr, "ping: %s\n", why);
    exit(1);
}

static ENetAddress loopback(int port) {
    ENetAddress address = {.port = port};
    enet_address_set_host_ip(&address, "127.0.0.1");
    return address;
}

static void echo(void) {
    ENetAddress address = loopback(0);
    ENetHost *host = enet_host_create(&address, MOST_PEERS, 2, 0, 0);
    if (!host)
        fail("cannot listen");
    printf("%d\n", host->address.port);
    fflush(stdout);
    for (ENetEvent event; enet_host_service(host, &event, 100) >= 0;) {
        if (event.type != ENET_EVENT_TYPE_RECEIVE)
            continue;
        event.peer->packetThrottle = ENET_PEER_PACKET_THROTTLE_SCALE;
        if (enet_peer_send(event.peer, event.channelID, event.packet) < 0)
            enet_packet_destroy(event.packet);
        enet_host_flush(host);
    }
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static ENetPacket *await(ENetHost *host, ENetEventType type) {
    ENetEvent event;
    if (enet_host_service(host, &event, PATIENCE_MS) <= 0 || event.type != type)
        fail("no answer");
    return event.packet;
}

static double round_trip(ENetPeer *peer, enet_uint32 flags) {
    static const char message[SIZE] = {(char)200};
    double sent = microseconds();
    enet_peer_send(peer, 1, enet_packet_create(message, SIZE, flags));
    peer->packetThrottle = ENET_PEER_PACKET_THROTTLE_SCALE;
    enet_host_flush(peer->host);
    enet_packet_destroy(await(peer->host, ENET_EVENT_TYPE_RECEIVE));
    return microseconds() - sent;
}

static ENetPeer *dial(int port) {
    ENetAddress address = loopback(port);
    ENetHost *host = enet_host_create(NULL, 1, 2, 0, 0);
    ENetPeer *peer = host ? enet_host_connect(host, &address, 2, 0) : NULL;
    if (!peer)
        fail("cannot connect");
    await(host, ENET_EVENT_TYPE_CONNECT);
    enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL, ENET_PEER_PACKET_THROTTLE_SCALE, 0);
    /* This waits for a relay's own handshake. A host that pings hundreds of peers at once overflows its socket with their answers. */
    round_trip(peer, ENET_PACKET_FLAG_RELIABLE);
    return peer;
}

/* Each has a socket of its own, and they are serviced as games are, sixty times a second. */
static void idle(int count, int port) {
    static ENetHost *hosts[MOST_PEERS];
    for (int joined = 0;; usleep(16000)) {
        for (int more = 0; more < 4 && joined < count && joined < MOST_PEERS; more++) {
            hosts[joined++] = dial(port)->host;
            if (joined == count && (puts("joined") < 0 || fflush(stdout)))
                fail("cannot print");
        }
        ENetEvent event;
        for (int i = 0; i < joined; i++)
            if (enet_host_service(hosts[i], &event, 0) != 0)
                fail("an idle peer was disturbed");
    }
}

int main(int argc, char **argv) {
    enet_initialize();
    if (argc == 2 && strcmp(argv[1], "echo") == 0)
        echo();
    if (argc == 4 && strcmp(argv[1], "idle") == 0)
        idle(atoi(argv[2]), atoi(argv[3]));
    int ports = argc - 3;
    if (ports < 1 || ports > MOST_PORTS)
        fail("usage: ping echo | ping idle COUNT PORT | ping COUNT PAUSE_US PORT...");
    int count = atoi(argv[1]), pause = atoi(argv[2]);
    ENetPeer *peers[MOST_PORTS];
    for (int i = 0; i < ports; i++)
        peers[i] = dial(atoi(argv[3 + i]));
    for (int n = 0; n < count * ports; n++) {
        int i = n / RUN % ports;
        if (pause)
            usleep(pause);
        printf("%d %.1f\n", i, round_trip(peers[i], 0));
    }
    for (int i = 0; i < ports; i++)
        enet_peer_disconnect_now(peers[i], 0);
}
