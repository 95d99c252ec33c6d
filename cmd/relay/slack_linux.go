package main

/*
#include <sys/prctl.h>

// Go's monitor thread wakes every 20 µs plus the timer slack while any goroutine runs, which with the
// kernel's usual 50 µs takes a tenth of a busy relay's CPU. Datagrams never wait for a timer, and Go's own
// are only good to 1 ms. Threads inherit the slack, so it is set before Go starts any. An operator's choice stands.
__attribute__((constructor)) static void widen_timer_slack(void) {
	enum { USUAL_NS = 50000, WIDE_NS = 500000 };
	if (prctl(PR_GET_TIMERSLACK) == USUAL_NS)
		prctl(PR_SET_TIMERSLACK, WIDE_NS);
}
*/
import "C"
