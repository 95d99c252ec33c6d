/* The world is a function of the tick, so that a client can judge what it is sent. */
#ifndef WORLD_H
#define WORLD_H

#include <math.h>

#include "protocol.h"

/* Objects circle their places on a grid and turn as they go. Every fourth lies still. */
static struct record state_at(uint32_t id, uint32_t tick, uint32_t last_move) {
    uint32_t t = id % 4 == 0 ? 0 : tick < last_move ? tick : last_move;
    double angle = id + (0.3 + 0.1 * (id % 7)) * t / TICK_RATE;
    float tilt = (float)sin(angle / 2);
    return (struct record){
        .id = id,
        .position = {(float)(id % 32 * 6 + 2 * cos(angle)), 1, (float)(id / 32 % 32 * 6 + 2 * sin(angle))},
        .rotation = {0.6f * tilt, 0.8f * tilt, 0, (float)cos(angle / 2)},
        .health = (uint16_t)(100 - (t + id) / 50 % 100),
        .animation = (uint16_t)(id % 3),
    };
}

#endif
