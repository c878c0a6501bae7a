/* endpoint NAME BACKLOG: listens on an abstract socket as a daemon behind the port does, and
 * sends one byte to each client that it is passed. */
#include <err.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { HELD = 128 };

static int receive_client(int link)
{
    char header[13], carrier;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec part = {&carrier, 1};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    int client = -1;

    if (recv(link, header, sizeof header, MSG_WAITALL) == sizeof header &&
        recvmsg(link, &message, 0) == 1 && CMSG_FIRSTHDR(&message))
        memcpy(&client, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof client);
    return client;
}

int main(int argc, char **argv)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (argc != 3 || strlen(argv[1]) >= sizeof address.sun_path)
        errx(2, "usage: endpoint NAME BACKLOG");
    memcpy(address.sun_path + 1, argv[1], strlen(argv[1]));
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(argv[1]);
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, atoi(argv[2])))
        err(1, "listen");
    puts("listening");
    fflush(stdout);

    for (int held[HELD] = {0}, turn = 0;;) {
        int link = accept(listener, NULL, NULL);
        if (link < 0)
            err(1, "accept");
        int client = receive_client(link);
        close(link);
        if (client >= 0) {
            send(client, "!", 1, MSG_NOSIGNAL);
            /* A real daemon keeps its client for a while, and so pays for closing it. */
            if (held[turn])
                close(held[turn]);
            held[turn] = client;
            turn = (turn + 1) % HELD;
        }
    }
}
