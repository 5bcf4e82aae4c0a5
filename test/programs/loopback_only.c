/* Preloaded into a server that has no flag for its address, to make it listen on 127.0.0.1 alone.
 */
#include <arpa/inet.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int socket, const struct sockaddr* address, socklen_t size) {
  if (address->sa_family == AF_INET) {
    struct sockaddr_in local = *(const struct sockaddr_in*)address;
    local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return (int)syscall(SYS_bind, socket, &local, size);
  }
  if (address->sa_family == AF_INET6) {
    struct sockaddr_in6 local = *(const struct sockaddr_in6*)address;
    inet_pton(AF_INET6, "::ffff:127.0.0.1", &local.sin6_addr);
    return (int)syscall(SYS_bind, socket, &local, size);
  }
  return (int)syscall(SYS_bind, socket, address, size);
}
