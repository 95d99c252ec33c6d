package libenet

/*
#include <enet/enet.h>

// The buffer list is built here because Go memory that is passed to C may not hold pointers.
static size_t range_compress(void *coder, enet_uint8 *src, size_t size, enet_uint8 *dst, size_t room) {
	ENetBuffer in = {.data = src, .dataLength = size};
	return enet_range_coder_compress(coder, &in, 1, size, dst, room);
}
*/
import "C"

import "unsafe"

// RangeCoder is ENet's adaptive range coder. It keeps no state from one call
// to the next, but calls must not overlap.
type RangeCoder struct {
	context unsafe.Pointer
}

// NewRangeCoder returns a coder, which holds C memory until Close.
func NewRangeCoder() *RangeCoder {
	return &RangeCoder{context: C.enet_range_coder_create()}
}

// Compress codes src into dst and returns the length, or 0 if src is empty or the result does not fit.
func (r *RangeCoder) Compress(dst, src []byte) int {
	return int(C.range_compress(r.context, bytesPointer(src), C.size_t(len(src)), bytesPointer(dst), C.size_t(len(dst))))
}

// Decompress decodes src into dst and returns the length, or 0 if src is
// malformed or the result does not fit. The format has no integrity check.
func (r *RangeCoder) Decompress(dst, src []byte) int {
	return int(C.enet_range_coder_decompress(r.context, bytesPointer(src), C.size_t(len(src)), bytesPointer(dst), C.size_t(len(dst))))
}

// Close frees the coder. After it, Compress and Decompress return 0.
func (r *RangeCoder) Close() {
	C.enet_range_coder_destroy(r.context)
	r.context = nil
}
