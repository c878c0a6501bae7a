/* floor PORT NAME SIZE: only the system calls of a handoff, with no checks, counters or time-outs.
 * It passes each client to the abstract socket NAME after reading SIZE bytes. What it costs is
 * the kernel's share, which no daemon can avoid. */
#include <arpa/inet.h>
#include <err.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

static void pass(int client, const struct sockaddr_un *endpoint, socklen_t size)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof client)] = {0};
    struct iovec carrier = {"", 1};
    struct msghdr message = {
        .msg_iov = &carrier, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof client), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &client, sizeof client);

    int link = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(link, (const struct sockaddr *)endpoint, size) ||
        send(link, "\1\0\0\0\10\0\0\0\0\0\0\0L", 13, 0) < 0 || sendmsg(link, &message, 0) < 0)
        err(1, "pass");
    close(link);
}

int main(int argc, char **argv)
{
    char request[512];
    struct sockaddr_un endpoint = {.sun_family = AF_UNIX};
    if (argc != 4 || strlen(argv[2]) >= sizeof endpoint.sun_path ||
        (size_t)atoi(argv[3]) > sizeof request)
        errx(2, "usage: floor PORT NAME SIZE");
    memcpy(endpoint.sun_path + 1, argv[2], strlen(argv[2]));
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(argv[2]);
    struct sockaddr_in port = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}, {0}};
    int listener = socket(AF_INET, SOCK_STREAM, 0), request_size = atoi(argv[3]);
    if (bind(listener, (struct sockaddr *)&port, sizeof port) || listen(listener, 4096))
        err(1, "listen");
    puts("listening");
    fflush(stdout);

    for (;;) {
        int client = accept(listener, NULL, NULL);
        if (recv(client, request, sizeof request, MSG_PEEK) > 0 &&
            recv(client, request, request_size, 0) > 0)
            pass(client, &endpoint, size);
        close(client);
    }
}
