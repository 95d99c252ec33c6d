package libenet

/*
#include <stdlib.h>
#include <enet/enet.h>

static long live_blocks;

static void *ENET_CALLBACK counted_malloc(size_t size) {
	void *block = malloc(size);
	if (block)
		__atomic_fetch_add(&live_blocks, 1, __ATOMIC_RELAXED);
	return block;
}

static void ENET_CALLBACK counted_free(void *block) {
	if (block)
		__atomic_fetch_sub(&live_blocks, 1, __ATOMIC_RELAXED);
	free(block);
}

static void count_blocks(void) {
	ENetCallbacks callbacks = {.malloc = counted_malloc, .free = counted_free};
	enet_initialize_with_callbacks(ENET_VERSION, &callbacks);
}

static long blocks(void) { return __atomic_load_n(&live_blocks, __ATOMIC_RELAXED); }
*/
import "C"

func init() { C.count_blocks() }

// Allocations returns how many blocks of C memory libenet holds, which Go's own statistics do not see.
func Allocations() int { return int(C.blocks()) }
