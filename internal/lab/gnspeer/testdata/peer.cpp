// A stock GameNetworkingSockets listener or client on loopback. It takes commands on stdin, reports events on stdout,
// and exits at the end of stdin. Connections are numbered from 0. peer.go lists the commands.
#include <steam/isteamnetworkingutils.h>
#include <steam/steamnetworkingsockets.h>

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const int mostConnections = 256, longestLine = 2 << 20;

static ISteamNetworkingSockets *net;
static HSteamNetPollGroup group;
static HSteamNetConnection connections[mostConnections];
static int count, hold;

static HSteamNetConnection connection(int id) { return id >= 0 && id < count ? connections[id] : 0; }

static int idOf(HSteamNetConnection c) {
  for (int id = 0; id < count; id++)
    if (connections[id] == c) return id;
  if (count == mostConnections) _exit(2);
  net->SetConnectionPollGroup(c, group);
  connections[count] = c;
  return count++;
}

static void receive() {
  for (SteamNetworkingMessage_t *m; net->ReceiveMessagesOnPollGroup(group, &m, 1) == 1; m->Release()) {
    printf("message %d %d %c ", idOf(m->m_conn), m->m_idxLane, m->m_nFlags & k_nSteamNetworkingSend_Reliable ? 'r' : 'u');
    for (int i = 0; i < m->m_cbSize; i++) {
      unsigned char b = ((unsigned char *)m->m_pData)[i];
      putchar_unlocked("0123456789abcdef"[b >> 4]);
      putchar_unlocked("0123456789abcdef"[b & 15]);
    }
    putchar('\n');
  }
}

static void changed(SteamNetConnectionStatusChangedCallback_t *change) {
  const SteamNetConnectionInfo_t &info = change->m_info;
  int id = idOf(change->m_hConn);
  char identity[160];
  switch (info.m_eState) {
  case k_ESteamNetworkingConnectionState_Connecting:
    if (!info.m_hListenSocket) break;
    info.m_identityRemote.ToString(identity, sizeof identity);
    printf("request %d %s\n", id, identity);
    if (!hold) net->AcceptConnection(change->m_hConn);
    break;
  case k_ESteamNetworkingConnectionState_Connected:
    printf("connect %d\n", id);
    break;
  case k_ESteamNetworkingConnectionState_ClosedByPeer:
  case k_ESteamNetworkingConnectionState_ProblemDetectedLocally:
    receive(); // closing discards what is unread
    printf("disconnect %d %d %s\n", id, info.m_eEndReason, info.m_szEndDebug);
    net->CloseConnection(change->m_hConn, 0, nullptr, false);
    break;
  default:
    break;
  }
}

static int nibble(char c) { return c <= '9' ? c - '0' : c - 'a' + 10; }

static void send(int id, int lane, char mode, const char *hex) {
  SteamNetworkingMessage_t *m = SteamNetworkingUtils()->AllocateMessage(strlen(hex) / 2);
  for (int i = 0; i < m->m_cbSize; i++) ((char *)m->m_pData)[i] = nibble(hex[2 * i]) << 4 | nibble(hex[2 * i + 1]);
  m->m_conn = connection(id);
  m->m_idxLane = lane;
  m->m_nFlags = k_nSteamNetworkingSend_NoNagle | (mode == 'r' ? k_nSteamNetworkingSend_Reliable : 0);
  if (lane > 0) net->ConfigureConnectionLanes(m->m_conn, 8, nullptr, nullptr);
  int64 result;
  net->SendMessages(1, &m, &result, true);
  if (result <= 0) printf("refused %d %lld\n", id, (long long)-result);
}

static bool loopback(const char *text, SteamNetworkingIPAddr &a) {
  return a.ParseString(text) && (a.IsLocalHost() || a.GetIPv4() >> 24 == 127);
}

static void obey(const char *line) {
  int a, b, rest = 0;
  char text[64], mode;
  SteamNetworkingIPAddr at;
  if (sscanf(line, "send %d %d %c %n", &a, &b, &mode, &rest) == 3) send(a, b, mode, line + rest);
  else if (sscanf(line, "listen %63s", text) == 1 && loopback(text, at)) printf("listening %d\n", net->CreateListenSocketIP(at, 0, nullptr) != 0);
  else if (sscanf(line, "connect %63s", text) == 1 && loopback(text, at)) idOf(net->ConnectByIPAddress(at, 0, nullptr));
  else if (sscanf(line, "accept %d", &a) == 1) net->AcceptConnection(connection(a));
  else if (sscanf(line, "close %d %d %n", &a, &b, &rest) == 2) net->CloseConnection(connection(a), b, line + rest, true);
  else if (sscanf(line, "set %d %d", &a, &b) == 2) SteamNetworkingUtils()->SetGlobalConfigValueInt32((ESteamNetworkingConfigValue)a, b);
  else if (!strcmp(line, "hold")) hold = 1;
  else printf("error 0 %.60s\n", line);
}

int main() {
  SteamNetworkingErrMsg problem;
  if (!GameNetworkingSockets_Init(nullptr, problem)) return fprintf(stderr, "%s\n", problem), 2;
  net = SteamNetworkingSockets();
  SteamNetworkingUtils()->SetGlobalConfigValueInt32(k_ESteamNetworkingConfig_P2P_Transport_ICE_Enable, 0);
  SteamNetworkingUtils()->SetGlobalCallback_SteamNetConnectionStatusChanged(changed);
  group = net->CreatePollGroup();
  puts("ready 0");
  static char input[longestLine];
  for (size_t held = 0;;) {
    net->RunCallbacks();
    receive();
    fflush(stdout);
    pollfd in = {0, POLLIN, 0};
    if (poll(&in, 1, 1) < 1) continue;
    ssize_t got = read(0, input + held, sizeof input - held);
    if (got <= 0) break;
    char *line = input, *end = input + held + got;
    for (char *stop; (stop = (char *)memchr(line, '\n', end - line)); line = stop + 1) {
      *stop = 0;
      obey(line);
    }
    memmove(input, line, held = end - line);
  }
  GameNetworkingSockets_Kill();
}
