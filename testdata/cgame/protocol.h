/* The messages of a small game: plain structs, sent as they lie in the memory of
 * a little-endian machine. conf/layout-cgame.yaml describes them to the relay. */
#ifndef PROTOCOL_H
#define PROTOCOL_H

#include <stdint.h>

enum { TICK_RATE = 30, NOBODY = 0, MOST_IDS = 1 << 17 };
enum { CHANNEL_EVENTS, CHANNEL_STATE, CHANNELS };
enum { WELCOME = 1, SPAWN, DESPAWN, EVENT, SNAPSHOT, INPUT };

struct welcome {
    uint8_t type, padding;
    uint16_t player;    /* from 1 */
    uint32_t last_move; /* the tick after which the world stands still */
};

struct spawn {
    uint8_t type, padding;
    uint16_t owner;
    uint32_t id;
    char prefab[12];
};

struct despawn {
    uint8_t type, padding[3];
    uint32_t id;
};

struct event {
    uint8_t type, last, padding[2];
    uint32_t number; /* from 1 */
};

struct record {
    uint32_t id;
    float position[3], rotation[4];
    uint16_t health, animation;
};

struct snapshot {
    uint8_t type, padding;
    uint16_t count;
    uint32_t tick, last_input;
    struct record records[];
};

struct input {
    uint8_t type, padding[3];
    uint32_t number;
};

#endif
