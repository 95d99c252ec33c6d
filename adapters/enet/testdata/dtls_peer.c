/* Stock libenet behind Mbed TLS, with one record for each datagram, for one connection on loopback.
 *
 *   dtls_peer host CERT KEY         prints its port, and echoes until its client leaves
 *   dtls_peer client CA NAME PORT   sends messages of several sizes, and checks their echoes
 */
#include <arpa/inet.h>
#include <enet/enet.h>
#include <errno.h>
#include <mbedtls/ctr_drbg.h>
#include <mbedtls/entropy.h>
#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/ssl.h>
#include <mbedtls/ssl_cookie.h>
#include <mbedtls/timing.h>
#include <mbedtls/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static mbedtls_ssl_context ssl;
static struct sockaddr_in other;

static void check(int status) {
    char text[200];
    if (status == 0) return;
    mbedtls_strerror(status, text, sizeof text);
    fprintf(stderr, "%s\n", text);
    exit(1);
}

/* These two take the place of the C library's, which libenet calls. Mbed TLS calls read and write. */
ssize_t sendmsg(int fd, const struct msghdr *m, int flags) {
    unsigned char datagram[ENET_PROTOCOL_MAXIMUM_MTU];
    size_t size = 0;
    for (size_t i = 0; i < m->msg_iovlen; size += m->msg_iov[i++].iov_len)
        memcpy(datagram + size, m->msg_iov[i].iov_base, m->msg_iov[i].iov_len);
    mbedtls_ssl_write(&ssl, datagram, size);
    return size;
}

ssize_t recvmsg(int fd, struct msghdr *m, int flags) {
    int size = mbedtls_ssl_read(&ssl, m->msg_iov[0].iov_base, m->msg_iov[0].iov_len);
    if (size == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY) {
        puts("close_notify");
        exit(0);
    }
    if (size <= 0) return errno = EWOULDBLOCK, -1;
    memcpy(m->msg_name, &other, sizeof other);
    m->msg_flags = 0;
    return size;
}

static void shake_hands(int serving) {
    for (int status = MBEDTLS_ERR_SSL_HELLO_VERIFY_REQUIRED; status != 0; usleep(1000)) {
        if (serving && status == MBEDTLS_ERR_SSL_HELLO_VERIFY_REQUIRED) {
            check(mbedtls_ssl_session_reset(&ssl));
            check(mbedtls_ssl_set_client_transport_id(&ssl, (unsigned char *)&other, sizeof other));
        }
        status = mbedtls_ssl_handshake(&ssl);
        if (status != MBEDTLS_ERR_SSL_WANT_READ && status != MBEDTLS_ERR_SSL_HELLO_VERIFY_REQUIRED) check(status);
    }
}

static void echo(ENetHost *host) {
    for (ENetEvent e; enet_host_service(host, &e, 10) >= 0;) {
        if (e.type == ENET_EVENT_TYPE_RECEIVE) enet_peer_send(e.peer, e.channelID, e.packet);
        if (e.type == ENET_EVENT_TYPE_DISCONNECT) printf("left with %u\n", e.data);
    }
}

static int call(ENetHost *host) {
    static const size_t sizes[] = {1, 1300, 5000, 200000};
    static unsigned char data[200000];
    size_t echoed = 0, count = sizeof sizes / sizeof *sizes;
    for (size_t i = 0; i < sizeof data; i++) data[i] = i % 251;
    enet_host_connect(host, &(ENetAddress){other.sin_addr.s_addr, ntohs(other.sin_port)}, 2, 77);
    for (ENetEvent e; enet_host_service(host, &e, 10) >= 0;) {
        for (size_t i = 0; e.type == ENET_EVENT_TYPE_CONNECT && i < count; i++)
            enet_peer_send(e.peer, 1, enet_packet_create(data, sizes[i], ENET_PACKET_FLAG_RELIABLE));
        if (e.type == ENET_EVENT_TYPE_RECEIVE) {
            if (e.packet->dataLength != sizes[echoed] || memcmp(e.packet->data, data, sizes[echoed])) return 1;
            if (++echoed == count) enet_peer_disconnect(e.peer, 9);
        }
        if (e.type == ENET_EVENT_TYPE_DISCONNECT) break;
    }
    mbedtls_ssl_close_notify(&ssl);
    return echoed != count;
}

int main(int argc, char **argv) {
    static mbedtls_entropy_context entropy;
    static mbedtls_ctr_drbg_context rng;
    static mbedtls_ssl_config config;
    static mbedtls_ssl_cookie_ctx cookies;
    static mbedtls_x509_crt certificate;
    static mbedtls_pk_context key;
    static mbedtls_timing_delay_context timer;
    int serving = argc == 4;
    if (argc < 4 || enet_initialize()) return 2;
    alarm(30);
    setbuf(stdout, NULL);

    mbedtls_entropy_init(&entropy);
    mbedtls_ctr_drbg_init(&rng);
    mbedtls_ssl_cookie_init(&cookies);
    check(mbedtls_ctr_drbg_seed(&rng, mbedtls_entropy_func, &entropy, NULL, 0));
    check(mbedtls_ssl_config_defaults(&config, serving ? MBEDTLS_SSL_IS_SERVER : MBEDTLS_SSL_IS_CLIENT,
                                      MBEDTLS_SSL_TRANSPORT_DATAGRAM, MBEDTLS_SSL_PRESET_DEFAULT));
    mbedtls_ssl_conf_rng(&config, mbedtls_ctr_drbg_random, &rng);
    check(mbedtls_x509_crt_parse_file(&certificate, argv[2]));

    ENetHost *host = enet_host_create(&(ENetAddress){htonl(INADDR_LOOPBACK), 0}, 1, 0, 0, 0);
    if (!host) return 2;
    if (serving) {
#if MBEDTLS_VERSION_MAJOR == 3
        check(mbedtls_pk_parse_keyfile(&key, argv[3], NULL, mbedtls_ctr_drbg_random, &rng));
#else
        check(mbedtls_pk_parse_keyfile(&key, argv[3], NULL));
#endif
        check(mbedtls_ssl_conf_own_cert(&config, &certificate, &key));
        check(mbedtls_ssl_cookie_setup(&cookies, mbedtls_ctr_drbg_random, &rng));
        mbedtls_ssl_conf_dtls_cookies(&config, mbedtls_ssl_cookie_write, mbedtls_ssl_cookie_check, &cookies);
        printf("%u\n", host->address.port);
        socklen_t size = sizeof other;
        for (char first; recvfrom(host->socket, &first, 1, MSG_PEEK, (struct sockaddr *)&other, &size) < 0;) usleep(1000);
    } else {
        mbedtls_ssl_conf_ca_chain(&config, &certificate, NULL);
        other = (struct sockaddr_in){AF_INET, htons(atoi(argv[4])), {htonl(INADDR_LOOPBACK)}};
    }
    if (connect(host->socket, (struct sockaddr *)&other, sizeof other)) return 2;

    mbedtls_net_context net = {host->socket};
    mbedtls_ssl_init(&ssl);
    check(mbedtls_ssl_setup(&ssl, &config));
    if (!serving) check(mbedtls_ssl_set_hostname(&ssl, argv[3]));
    mbedtls_ssl_set_bio(&ssl, &net, mbedtls_net_send, mbedtls_net_recv, NULL);
    mbedtls_ssl_set_timer_cb(&ssl, &timer, mbedtls_timing_set_delay, mbedtls_timing_get_delay);
    shake_hands(serving);
    if (!serving) return call(host);
    echo(host);
    return 1;
}
