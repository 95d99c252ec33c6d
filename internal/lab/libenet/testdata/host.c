// A stock ENet host with one slot, whose network and clock are records on its standard input and output.
// It replaces the three calls through which libenet reaches the system, so no datagram touches a socket.
#include <enet/enet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { enet_uint32 kind, a, b, size; } Record;
typedef struct Datagram { struct Datagram *next; size_t size; char *data; } Datagram;

static Datagram *first, *last;
static enet_uint32 now;

static void put(enet_uint32 kind, enet_uint32 a, enet_uint32 b, const void *data, size_t size) {
	fwrite(&(Record){kind, a, b, size}, sizeof(Record), 1, stdout);
	if (data) fwrite(data, 1, size, stdout);
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
	*time = (struct timeval){now / 1000, now % 1000 * 1000};
	return 0;
}

ssize_t sendmsg(int socket, const struct msghdr *m, int flags) {
	size_t size = 0;
	for (size_t i = 0; i < m->msg_iovlen; i++) size += m->msg_iov[i].iov_len;
	put('d', 0, 0, NULL, size);
	for (size_t i = 0; i < m->msg_iovlen; i++) fwrite(m->msg_iov[i].iov_base, 1, m->msg_iov[i].iov_len, stdout);
	return size;
}

ssize_t recvmsg(int socket, struct msghdr *m, int flags) {
	Datagram *d = first;
	if (!d) return errno = EWOULDBLOCK, -1;
	size_t size = d->size;
	memcpy(m->msg_iov[0].iov_base, d->data, size);
	*(struct sockaddr_in *)m->msg_name = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(1), .sin_addr = {htonl(INADDR_LOOPBACK)}};
	first = d->next;
	free(d->data);
	free(d);
	return size;
}

static void service(ENetHost *host) {
	ENetEvent e;
	while (enet_host_service(host, &e, 0) > 0 || first) {
		if (e.type == ENET_EVENT_TYPE_CONNECT) put('c', e.data, e.peer->channelCount, NULL, 0);
		if (e.type == ENET_EVENT_TYPE_DISCONNECT) put('x', e.data, 0, NULL, 0);
		if (e.type == ENET_EVENT_TYPE_RECEIVE) {
			put('m', e.channelID, e.packet->flags, e.packet->data, e.packet->dataLength);
			enet_packet_destroy(e.packet);
		}
	}
	put('.', host->peers->roundTripTime, host->peers->packetThrottle, NULL, 0);
}

static void compress(void *data, size_t size, size_t room) {
	void *coder = enet_range_coder_create(), *out = malloc(room + 1);
	put('.', 0, 0, out, enet_range_coder_compress(coder, &(ENetBuffer){.data = data, .dataLength = size}, 1, size, out, room));
	enet_range_coder_destroy(coder);
	free(out);
}

int main(void) {
	ENetHost *host = enet_host_create(NULL, 1, 0, 0, 0);
	host->randomSeed = 1;
	for (Record r; fread(&r, sizeof r, 1, stdin);) {
		char *data = malloc(r.size + 1);
		if (fread(data, 1, r.size, stdin) != r.size) return 1;
		switch (r.kind) {
		case 'd': {
			Datagram *d = malloc(sizeof *d);
			*d = (Datagram){NULL, r.size, data};
			last = first ? (last->next = d) : (first = d);
			continue;
		}
		case 'f':
			if (r.a) host->checksum = enet_crc32;
			if (r.b) enet_host_compress_with_range_coder(host);
			break;
		case 'c':
			if (!enet_host_connect(host, &(ENetAddress){htonl(INADDR_LOOPBACK), 1}, r.a, r.b)) return 1;
			break;
		case 'm':
			if (enet_peer_send(host->peers, r.a, enet_packet_create(data, r.size, r.b))) return 1;
			break;
		case 'p': for (enet_uint32 i = 0; i < r.a; i++) enet_peer_ping(host->peers); break;
		case 'x': enet_peer_disconnect(host->peers, r.a); break;
		case 't': now = r.a; service(host); break;
		case 'v': put('.', enet_linked_version(), 0, NULL, 0); break;
		case 'z': compress(data, r.size, r.a); break;
		}
		fflush(stdout);
		free(data);
	}
}
